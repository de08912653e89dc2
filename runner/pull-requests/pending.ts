import { existsSync, mkdtempSync, readFileSync, realpathSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, dirname, isAbsolute, join, relative, resolve } from 'node:path';
import type { Variables } from '../../environments/environment.ts';
import { redactStrayOutput } from '../../environments/stray-output.ts';
import { InvalidInput } from '../../manifest-schema/problems.ts';
import type { Results } from '../../manifest-schema/types.ts';
import { type Change, type Proposal, propose } from '../authoring/writer/propose.ts';
import { messageOf } from '../errors/target-error.ts';
import { saveFile } from '../files/output.ts';
import { withSlashes } from '../files/paths.ts';
import { exit, exitCode } from '../health/exit-code.ts';
import { Checkout, ifKnown } from '../planning/git.ts';
import { memoized } from '../values/memoized.ts';
import { Refusal } from './api.ts';
import { branchInCi } from './ci.ts';
import { connect } from './connect.ts';
import { describe, fitted, latestOf } from './description.ts';
import { type Held, replay } from './replay.ts';
import { Scratch } from './scratch.ts';

const forBranchName = (text: string) => text.replace(/[^\p{L}\p{N}_]+/gu, '-').slice(0, 50);

const noteOn = (names: string[], text: string) =>
  names.length > 0 ? `\n${text}: ${names.slice(0, 10).join(', ')}` : '';

/** With links and the short names of Windows resolved, also for a file that does not exist yet. */
const realPath = (file: string): string =>
  existsSync(file) ? realpathSync.native(file) : join(realPath(dirname(resolve(file))), basename(file));

/** What a command writes under `--pull-request`. It is held in memory, and never reaches the checkout. */
export class PendingRequest {
  readonly runs: Results[] = [];
  /** Why the command could not do all of its work. */
  failure?: unknown;
  readonly #held: Held[] = [];
  readonly #manifests = new Map<string, Buffer>();
  readonly #others = new Map<string, Buffer>();

  private constructor(
    readonly command: string,
    readonly checkout: Checkout,
    readonly scratch: Scratch,
    readonly base: { name: string; isDefault: boolean },
  ) {}

  /** Checks, before any costly work, that a branch can be pushed from the repository around `place`. */
  static async start(command: string, place: string, variables: Variables): Promise<PendingRequest> {
    let checkout: Checkout | undefined;
    for (let folder = realPath(place); !checkout && folder !== dirname(folder); folder = dirname(folder))
      checkout = ifKnown(() => new Checkout(folder));
    if (!checkout) throw new InvalidInput(`--pull-request needs git, and ${resolve(place)} is in no git repository`);
    const connection = await connect(checkout, variables);
    const usual = await connection.platform.defaultBranch().catch((error) => {
      if (!(error instanceof Refusal) || error.status >= 429) throw error;
      throw new InvalidInput(`the token does not give access to the repository: ${error.message}`);
    });
    const scratch = new Scratch(checkout, connection, variables);
    try {
      const branches = scratch.branches();
      const wanted = [checkout.branch() ?? branchInCi(variables), checkout.upstream(), usual];
      const name = wanted.find((branch) => branch && branches.has(branch));
      if (!name) throw new Error('the remote has no branch yet');
      scratch.push(scratch.fetch(name), 'verdict/trial', '--dry-run');
      return new PendingRequest(command, checkout, scratch, { name, isDefault: name === usual });
    } catch (error) {
      throw new InvalidInput(
        `--pull-request needs a branch to start from, and a token that may push: ${messageOf(error)}`,
      );
    }
  }

  /** For a run's screenshots that nothing will name afterwards. It goes when the command ends. */
  get artifacts(): string {
    return join(this.scratch.folder, 'artifacts');
  }

  get hasTests(): boolean {
    return this.#held.length > 0;
  }

  /** As `commit`, but in memory. A later change sees the earlier ones. */
  async hold(change: Change): Promise<Proposal> {
    const read = (file: string) =>
      this.#manifests.get(this.#pathOf(file)) ?? (existsSync(file) ? readFileSync(file) : undefined);
    const proposal = await propose({ ...change, read });
    for (const { file, after } of proposal.files) this.#manifests.set(this.#pathOf(file), Buffer.from(after));
    this.#held.push({ change, proposal });
    return proposal;
  }

  /** A file that goes with the tests. One that git ignores is left out. */
  holdFile(file: string, content: string | Uint8Array): void {
    const path = this.#pathOf(file);
    if (!this.checkout.ignores(path)) this.#others.set(path, Buffer.from(content));
  }

  /** Pushes what is held, and opens or updates the request. Says what it did. */
  async publish(): Promise<string> {
    const nothing = 'There is nothing new, so no pull request was opened.';
    const project = this.#held[0]?.proposal.manifest.project;
    if (project === undefined) return nothing;
    const { scratch, base, command } = this;
    const { platform, secrets } = scratch.connection;
    const { branch, request } = await this.#branchFor(project);
    const baseTip = scratch.fetch(base.name);
    const tip = request ? scratch.fetch(branch) : baseTip;
    const { fork, isUntouched } = scratch.forkOf(tip, baseTip);
    const at = (commit: string) => memoized((file: string) => scratch.read(commit, this.#pathOf(file)));
    const { files, tests, kept, manifest } = await replay(this.#held, at(fork), at(tip), isUntouched);
    const keptNote = noteOn(kept, 'These tests stay as the remote has them');
    if (files.size === 0 && !request) return nothing + keptNote;

    // A file that the command did not write may be private, so it is named and never pushed.
    const inputs = [...manifest.inputs.values()].map(({ path }) => this.#pathOf(path));
    const missing = inputs.filter((path) => !scratch.has(tip, path) && !scratch.has(baseTip, path));
    const seen = new Set([
      ...inputs,
      ...this.#others.keys(),
      ...(manifest.files ?? []).map((file) => this.#pathOf(file)),
    ]);
    const unseen = scratch.changedFiles(fork, tip).filter((path) => !seen.has(path));
    const note = keptNote + noteOn(missing, 'The tests need these files, which you have yet to push');

    const title = `Tests for ${forBranchName(project)} from verdict ${command}`;
    if (files.size > 0) {
      const manifests = [...files].map(([file, bytes]) => [this.#pathOf(file), bytes] as const);
      scratch.push(scratch.commit(tip, new Map([...this.#others, ...manifests]), title), branch);
    }
    const results = latestOf(this.runs);
    const failure = this.failure ? redactStrayOutput(messageOf(this.failure)) : undefined;
    // A green run says nothing about the tests that it did not have, so it cannot lift a draft that has such tests.
    const isProven =
      results &&
      kept.length + unseen.length === 0 &&
      tests.every((one) => one.isOfThisRun || one.test.enabled === false);
    const isRed = Boolean(failure || (results && exitCode(results) !== exit.green));
    const isDraft = isRed || missing.length > 0 || Boolean(request?.isDraft && !isProven);
    const body = fitted(platform.limits.description, (share) =>
      secrets.redact(describe({ command, tests, kept, missing, unseen, results, failure }, share)),
    );
    const what = `${failure ? 'partial ' : ''}${isDraft ? 'draft ' : ''}pull request`;
    if (!request) return `Opened a ${what}: ${await platform.open(branch, base.name, { title, body, isDraft })}${note}`;
    await platform.update(request, { title: request.title, body, isDraft });
    return `${files.size > 0 ? 'Updated' : 'There is nothing new for'} the ${what}: ${request.url}${note}`;
  }

  /** Saves what is held outside the checkout, so that the work is not lost. Gives the folder, if there is any work. */
  rescue(): string | undefined {
    if (this.#manifests.size === 0) return undefined;
    const folder = mkdtempSync(join(tmpdir(), 'verdict-tests-'));
    for (const [path, bytes] of [...this.#others, ...this.#manifests]) saveFile(join(folder, path), bytes);
    return folder;
  }

  /** That of the open request. A branch whose request was merged or closed is left alone, and the next is numbered. */
  async #branchFor(project: string) {
    const { base, scratch } = this;
    const purpose = base.isDefault ? this.command : `${this.command} into ${base.name}`;
    const stem = `verdict/${forBranchName(project)}/${forBranchName(purpose)}`;
    const request = (await scratch.connection.platform.openRequests()).find(
      (open) => !open.isFromFork && open.base === base.name && new RegExp(`^${stem}(\\.\\d+)?$`).test(open.head),
    );
    if (request) return { branch: request.head, request };
    const taken = scratch.branches();
    let branch = stem;
    for (let number = 2; taken.has(branch); number++) branch = `${stem}.${number}`;
    return { branch };
  }

  #pathOf(file: string): string {
    const path = withSlashes(relative(realPath(this.checkout.root), realPath(file)));
    if (isAbsolute(path) || path.startsWith('../'))
      throw new InvalidInput([{ file, message: `this is outside the repository at ${this.checkout.root}` }]);
    return path;
  }
}
