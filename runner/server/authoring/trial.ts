import { sendFiles } from '../../../manifest-schema/input-files.ts';
import type { TestResult } from '../../../manifest-schema/types.ts';
import type { Proposal } from '../../authoring/writer/propose.ts';
import { Cancellation } from '../../process/cancellation.ts';
import { evidenceFiles, withArtifacts, withoutPaths } from '../../store/evidence-files.ts';
import type { ProjectSnapshot } from '../project.ts';
import type { ServerSettings } from '../settings.ts';
import { runSuite } from '../suite.ts';
import type { Trial } from './api.ts';

/** Runs a proposal's new test as the server would once it is written. Nothing is recorded. */
export function tryOut(
  { files, added, manifest }: Proposal,
  { texts, environment }: ProjectSnapshot,
  { suiteOptions, warn }: ServerSettings,
  signal: AbortSignal,
): Promise<Trial> {
  const proposed = new Map(files.map(({ file, after }) => [file, after.replace(/^\uFEFF/, '')]));
  const cancellation = new Cancellation();
  signal.addEventListener('abort', () => cancellation.cancel(new Error('the page has stopped waiting')));
  return withArtifacts('trial', async (artifacts) => {
    signal.throwIfAborted();
    const runMessage = {
      texts: texts.map(({ file, text }) => ({ file, text: proposed.get(file) ?? text })),
      inputs: sendFiles(manifest.inputs.values()),
      environment,
      tests: added,
      // The response of a passing test is what its author writes the next assertion from.
      options: { ...suiteOptions, retries: 0, verbose: true, trace: false, artifacts },
    };
    const document = await runSuite(runMessage, cancellation, { onProgress() {}, onWarning: warn });
    const [result] = withoutPaths(document).results as [TestResult];
    const bytesOf = evidenceFiles(document, ['.']);
    const images: Trial['images'] = {};
    for (const { sha256 } of result.evidence ?? []) {
      const bytes = bytesOf(sha256);
      if (bytes) images[sha256] = `data:image/png;base64,${Buffer.from(bytes).toString('base64')}`;
    }
    // No command can run a test that is not in the manifest.
    return { result: { ...result, failure: result.failure && { ...result.failure, rerun: '' } }, images };
  });
}
