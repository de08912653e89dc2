/** Manifests and environments as the engine gets them, with the built-in kinds. */
import { readDescription, resolveEnvironment } from '../../environments/load.ts';
import { expandTest } from '../../manifest-schema/expand/plain-test.ts';
import * as manifests from '../../manifest-schema/load.ts';
import { builtIn } from '../../runner/registry/built-in.ts';

export const expandedManifest = (text) => manifests.parseManifest(text, builtIn);
export const writtenTests = ({ tests }) => tests.map(({ written }) => written);
/** With its tests as they are written. */
export async function parseManifest(text, file?) {
  const manifest = await manifests.parseManifest(text, builtIn, file);
  return { ...manifest, tests: writtenTests(manifest) };
}
export const plainTest = (written) => expandTest(written, builtIn);
export const readEnvironment = async (from, options) =>
  resolveEnvironment(await readDescription(from, builtIn), options);
