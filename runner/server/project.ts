import { statSync } from 'node:fs';
import { hostname } from 'node:os';
import { dirname, resolve } from 'node:path';
import type { Environment } from '../../environments/environment.ts';
import type { Secrets } from '../../environments/secrets.ts';
import { sha256 } from '../../manifest-schema/hash.ts';
import { readFromDisk } from '../../manifest-schema/input-files.ts';
import { filesUnder, loadManifest } from '../../manifest-schema/load.ts';
import { describeProblem, InvalidInput, type Problem } from '../../manifest-schema/problems.ts';
import { readText } from '../../manifest-schema/source/source.ts';
import type { Manifest } from '../../manifest-schema/types.ts';
import { messageOf } from '../errors/target-error.ts';
import { stampsOf } from '../files/stamps.ts';
import { type ManifestSummary, type RunSetup, summarizeManifest } from '../health/manifest-summary.ts';
import { scopeText } from '../health/scope.ts';
import type { Scope } from '../health/types.ts';
import type { HeldManifest } from '../store/recording.ts';
import { equal } from '../values/values.ts';
import { type ManifestText, manifestOfTexts } from './run-message.ts';

export interface ProjectSource {
  paths: string[];
  /** The server's id among those on its store. */
  serverId: string;
  setup: RunSetup;
  /** What a failure's rerun command starts with. */
  command(secrets: Secrets): string;
  /** Throws `InvalidInput`. */
  load(manifestLoader: typeof loadManifest): Promise<{ manifest: Manifest; environment: Environment }>;
}

/** A manifest and an environment as they were at one moment. */
export interface ProjectSnapshot {
  manifest: Manifest;
  texts: ManifestText[];
  environment: Environment;
  summary: ManifestSummary;
  /** When the newest of the manifest's files was written. */
  modifiedAt: number;
  /** Changes when a file in the manifest's folders does, or their list. */
  listing?: string;
}

/** A manifest and an environment that a server watches for edits. After an invalid edit, it keeps the last snapshot. */
export class ServedProject implements Scope {
  readonly project: string;
  readonly environment: string;
  invalidEdit?: string[];
  /** Another server on the store has a newer manifest, which is used instead. */
  isSuperseded = false;
  #loaded = '';
  #seen = '';
  /** The files with errors in an invalid edit. They are watched too, as the current snapshot may not include them. */
  #faulty: string[] = [];
  #loading: Promise<void> = Promise.resolve();

  private constructor(
    readonly source: ProjectSource,
    public snapshot: ProjectSnapshot,
  ) {
    this.project = snapshot.manifest.project;
    this.environment = snapshot.environment.name;
  }

  /** Throws `InvalidInput`. */
  static async open(source: ProjectSource): Promise<ServedProject> {
    return new ServedProject(source, await snapshotOf(source));
  }

  /** The manifest and its holder, in the form that the store takes. */
  get held(): Required<Omit<HeldManifest, 'prune'>> {
    const { serverId, paths } = this.source;
    const { summary, modifiedAt } = this.snapshot;
    const place = sha256(JSON.stringify([hostname(), ...paths.map((path) => resolve(path))])).slice(0, 16);
    return { manifest: summary, holder: { serverId, place, modifiedAt } };
  }

  /** Reloads once the files have changed and then stayed the same for two calls, so that none is read half written. */
  async noticeEdits(): Promise<void> {
    const earlier = this.#seen;
    this.#seen = this.#fingerprint();
    if (this.#seen === earlier && this.#seen !== this.#loaded) await this.reload();
  }

  reload(): Promise<void> {
    this.#loading = this.#loading.then(async () => {
      this.#loaded = this.#fingerprint();
      try {
        const snapshot = await snapshotOf(this.source, this.snapshot);
        if (snapshot.manifest.project !== this.project || snapshot.environment.name !== this.environment)
          throw new InvalidInput(`this server serves ${scopeText(this)}; restart it to change those names`);
        this.snapshot = snapshot;
        this.invalidEdit = undefined;
      } catch (error) {
        const { secrets } = this.snapshot.environment;
        const problems: Problem[] = error instanceof InvalidInput ? error.problems : [{ message: messageOf(error) }];
        this.#faulty = problems.flatMap((problem) => problem.file ?? []);
        this.invalidEdit = problems.slice(0, 50).map((problem) => secrets.redact(describeProblem(problem)));
      }
    });
    return this.#loading;
  }

  #fingerprint(): string {
    const { texts, manifest, environment } = this.snapshot;
    const { paths: given } = this.source;
    const files = [...texts.map(({ file }) => file), ...this.#faulty];
    const folders = files.filter((file) => !given.includes(file)).map(dirname);
    const inputs = Array.from(manifest.inputs.values(), ({ path }) => path);
    return stampsOf([...given, ...files, ...folders, ...inputs].concat(environment.file ?? []));
  }
}

const inputsOf = ({ inputs }: Manifest) =>
  Array.from(inputs.values(), ({ name, sha256 }) => `${name} ${sha256}`).join();

/** What cannot be read is left for `loadManifest` to report. */
function ifReadable<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}

const listingOf = (paths: string[]) =>
  ifReadable(() => {
    const files = paths.flatMap((path) => (statSync(path).isDirectory() ? filesUnder(path) : []));
    return JSON.stringify([files, stampsOf(files)]);
  });

const textsOf = ({ files = [] }: Manifest) => files.map((file) => ({ file, text: readText(file) }));

const areInputsOnDisk = ({ inputs }: Manifest) =>
  ifReadable(() => [...inputs.values()].every((file) => readFromDisk(file, dirname(file.path)).equals(file.bytes)));

async function snapshotOf(source: ProjectSource, last?: ProjectSnapshot): Promise<ProjectSnapshot> {
  const listing = listingOf(source.paths);
  const textsBefore = last && ifReadable(() => textsOf(last.manifest));
  // By content, as a file's time may be too coarse to show an edit that was made just before a gate asks.
  const isUnedited =
    listing && listing === last?.listing && equal(textsBefore, last.texts) && areInputsOnDisk(last.manifest);
  // Every run reloads, and parsing a large manifest keeps the server from answering.
  const { manifest: loaded, environment } = await source.load(async (paths, registry) =>
    isUnedited && registry === last.manifest.registry ? last.manifest : loadManifest(paths, registry),
  );
  const texts = textsOf(loaded);
  const isSame =
    equal(texts, last?.texts) &&
    environment.registry === last?.manifest.registry &&
    inputsOf(loaded) === inputsOf(last.manifest);
  let manifest = last && isSame ? last.manifest : loaded;
  // The suite's process gets these texts, so if a file may have changed during `load`, the manifest is built from them.
  if (!isSame && !equal(texts, textsBefore))
    manifest = { ...(await manifestOfTexts(texts, environment.registry)), passedOver: loaded.passedOver };
  const modifiedAt = [
    ...texts.map(({ file }) => file),
    ...Array.from(manifest.inputs.values(), ({ path }) => path),
  ].reduce((newest, file) => Math.max(newest, statSync(file).mtimeMs), 0);
  const summary = summarizeManifest(manifest, environment, source.setup);
  return { manifest, texts, environment, modifiedAt, listing, summary };
}
