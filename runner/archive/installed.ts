/** `run-tests` in an archive is `verdict run` with these defaults, and a copy of each document kept. */

import { createRequire } from 'node:module';
import { join, relative } from 'node:path';
import type { Results } from '../../manifest-schema/types.ts';
import { launcher } from '../files/installation.ts';
import { withSlashes } from '../files/paths.ts';
import { shellWord } from '../process/shell-words.ts';
import { saveDocument } from '../reports/document.ts';

/**
 * The command that starts an archive's script. On Windows that is Node, not the .cmd file: PowerShell takes a quoted
 * first word for text, and hands a .cmd file its arguments without their quotes.
 */
export const archiveCommand = (script: string, platform = process.platform) =>
  platform === 'win32' ? `node ${shellWord(script, platform)}` : shellWord(script.replace(/^(?!\.)/, './'), platform);

export class InstalledArchive {
  readonly manifest: string;
  readonly command: string;
  readonly flags: { env: string; artifacts: string; store?: string };

  constructor(readonly folder: string) {
    const here = (name: string) => relative('.', join(folder, name)) || '.';
    this.manifest = here('manifest');
    this.command = archiveCommand(here('run-tests'));
    const store = hasStoreDriver() ? here('results/store.db') : undefined;
    this.flags = { env: here('verdict.env.yaml'), artifacts: here('results/artifacts'), store };
  }

  /** Screenshots are named from the document's own folder, so that the two can be moved together. */
  keep(document: Results): void {
    const home = join(this.folder, 'results');
    const results = document.results.map((result) => ({
      ...result,
      evidence: result.evidence?.map((item) => ({
        ...item,
        path: item.path && withSlashes(relative(home, item.path)),
      })),
    }));
    const name = `${document.startedAt.replace(/[:.]/g, '-')}-${document.runId.slice(0, 8)}.json`;
    saveDocument({ ...document, results }, join(home, name));
  }
}

/** The driver is a binary for the platform that packed the archive. Elsewhere the tests still run, and their documents are kept. */
function hasStoreDriver(): boolean {
  try {
    return Boolean(createRequire(launcher)('libsql'));
  } catch {
    return false;
  }
}
