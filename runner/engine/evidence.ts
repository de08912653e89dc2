import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Attachment } from '../../kinds/kind.ts';
import { sha256 } from '../../manifest-schema/hash.ts';
import type { Evidence, TestResult } from '../../manifest-schema/types.ts';
import { messageOf } from '../errors/target-error.ts';
import { makeFolder } from '../files/folders.ts';
import { withSlashes } from '../files/paths.ts';
import type { Outcome } from './outcome.ts';
import { Redactor } from './redactor.ts';

const endings = { screenshot: 'png', trace: 'zip' };

/** The files of a run's evidence. */
export class EvidenceFolder {
  readonly #due: [TestResult, Outcome][] = [];

  constructor(readonly folder: string) {}

  /** Names files by key and content, so that runs may share a folder and no name can hold a secret. */
  keep(key: string, { bytes, ...about }: Attachment): Evidence {
    const hash = sha256(bytes);
    const name = `${key.replace(/[^\w-]+/g, '-').slice(0, 80)}-${hash.slice(0, 12)}.${endings[about.type]}`;
    const path = join(this.folder, name);
    makeFolder(this.folder);
    writeFileSync(path, bytes);
    return { ...about, path: withSlashes(path), sha256: hash };
  }

  /** Notes an attempt that did not pass. What it left for that case is written by `finish`. */
  noteFailure(result: TestResult, outcome: Outcome): void {
    if (outcome.onFailure) this.#due.push([result, outcome]);
  }

  /** Called when the run has ended, and so all its secrets are known. */
  async finish(warn: (message: string) => void): Promise<void> {
    for (const [{ key, message = '', evidence }, { onFailure = [], secrets, steps }] of this.#due.splice(0)) {
      const redactor = new Redactor(secrets);
      redactor.learnFrom(steps.map(({ subject }) => subject));
      const hide = (text: string) => redactor.text(text);
      try {
        for (const write of onFailure) {
          for (const attachment of await write({ key, message: hide(message), secrets, hide }))
            evidence?.push(this.keep(key, { ...attachment, name: redactor.text(attachment.name, 300) }));
        }
      } catch (error) {
        warn(`the trace of ${key} could not be kept: ${hide(messageOf(error))}`);
      }
    }
  }
}
