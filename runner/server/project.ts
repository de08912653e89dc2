import { statSync } from 'node:fs';
import { dirname } from 'node:path';
import type { Environment } from '../../environments/environment.ts';
import { messageOf } from '../../environments/mishap.ts';
import { Secrets } from '../../environments/secrets.ts';
import { describeProblem, InvalidInput, type Problem } from '../../manifest-schema/problems.ts';
import { readText } from '../../manifest-schema/source/source.ts';
import type { Manifest } from '../../manifest-schema/types.ts';
import { planTests } from '../engine/plan.ts';
import { type InHand, inHand } from '../health/catalogue.ts';
import { scopeText } from '../health/scope.ts';
import type { Scope } from '../health/views.ts';
import { type ManifestText, manifestOfTexts } from './order.ts';

export interface ProjectSource {
  /** The manifest's files and folders. */
  paths: string[];
  /** Throws `InvalidInput`. */
  load(): Promise<{ manifest: Manifest; environment: Environment }>;
}

/** A manifest and an environment as they were at one moment. */
export interface Edition {
  manifest: Manifest;
  texts: ManifestText[];
  environment: Environment;
  inHand: InHand;
}

/** A manifest and an environment that a server follows. The last valid edition stays in force. */
export class ServedProject implements Scope {
  readonly project: string;
  readonly environment: string;
  invalidEdit?: string[];
  #loaded = '';
  #seen = '';
  /** The files that an invalid edit is in, which the edition in force may not know. */
  #faulty: string[] = [];
  #loading: Promise<void> = Promise.resolve();

  private constructor(
    readonly source: ProjectSource,
    public edition: Edition,
  ) {
    this.project = edition.manifest.project;
    this.environment = edition.environment.name;
  }

  /** Throws `InvalidInput`. */
  static async open(source: ProjectSource): Promise<ServedProject> {
    return new ServedProject(source, await editionOf(source));
  }

  /** Reloads once the files have changed and then stood still from one call to the next, so that none is half written. */
  async noticeEdits(): Promise<void> {
    const earlier = this.#seen;
    this.#seen = this.#fingerprint();
    if (this.#seen === earlier && this.#seen !== this.#loaded) await this.reload();
  }

  reload(): Promise<void> {
    this.#loading = this.#loading.then(async () => {
      this.#loaded = this.#fingerprint();
      try {
        const edition = await editionOf(this.source, this.edition);
        if (edition.manifest.project !== this.project || edition.environment.name !== this.environment)
          throw new InvalidInput(`this server serves ${scopeText(this)}; restart it to change those names`);
        this.edition = edition;
        this.invalidEdit = undefined;
      } catch (error) {
        const secrets = new Secrets(this.edition.environment.secrets);
        const problems: Problem[] = error instanceof InvalidInput ? error.problems : [{ message: messageOf(error) }];
        this.#faulty = problems.flatMap((problem) => problem.file ?? []);
        this.invalidEdit = problems.slice(0, 50).map((problem) => secrets.redact(describeProblem(problem)));
      }
    });
    return this.#loading;
  }

  #fingerprint(): string {
    const { texts, environment } = this.edition;
    const { paths: given } = this.source;
    const files = [...texts.map(({ file }) => file), ...this.#faulty];
    const folders = files.filter((file) => !given.includes(file)).map(dirname);
    const paths = new Set([...given, ...files, ...folders].concat(environment.file ?? []));
    return Array.from(paths, stampOf).join();
  }
}

function stampOf(path: string): string {
  try {
    const { ino, size, ctimeMs } = statSync(path);
    return `${ino} ${size} ${ctimeMs}`;
  } catch {
    return 'unreadable';
  }
}

async function editionOf(source: ProjectSource, last?: Edition): Promise<Edition> {
  const { manifest: loaded, environment } = await source.load();
  const texts = (loaded.files ?? []).map((file) => ({ file, text: readText(file) }));
  // A suite's process gets these texts, and a file may have changed since it was loaded.
  const isSame = JSON.stringify(texts) === JSON.stringify(last?.texts);
  const manifest =
    last && isSame ? last.manifest : { ...(await manifestOfTexts(texts)), passedOver: loaded.passedOver };
  planTests(manifest, manifest.tests, environment);
  return { manifest, texts, environment, inHand: inHand(manifest, environment) };
}
