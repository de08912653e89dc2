import { spawnSync } from 'node:child_process';

/** Git could not say what changed. A plan then selects everything. */
export class UnknownHistory extends Error {}

/** Undefined where git cannot say. */
export function ifKnown<T>(ask: () => T): T | undefined {
  try {
    return ask();
  } catch (error) {
    if (error instanceof UnknownHistory) return undefined;
    throw error;
  }
}

export class Checkout {
  readonly root: string;

  constructor(folder: string) {
    this.root = String(git(folder, ['rev-parse', '--show-toplevel'], 'the manifest is not in a git repository')).trim();
  }

  head(): string {
    return this.#git(['rev-parse', 'HEAD']).trim();
  }

  commitOf(ref: string): string {
    // --end-of-options keeps a ref that starts with a dash from being read as an option.
    const args = ['rev-parse', '--verify', '--end-of-options', `${ref}^{commit}`];
    return this.#git(args, `git does not know "${ref}"`).trim();
  }

  mergeBase(since: string): string {
    return this.#git(
      ['merge-base', this.commitOf(since), 'HEAD'],
      `"${since}" and HEAD share no history here; is the clone shallow?`,
    ).trim();
  }

  /** Staged, unstaged and untracked, and with a base those committed since. A renamed file counts under both its names. */
  changedFiles(base?: string): string[] {
    const committed = base ? this.diff(base, 'HEAD') : [];
    return [...new Set([committed, this.diff('--cached'), this.diff(), this.untracked()].flat())].sort();
  }

  diff(...range: string[]): string[] {
    const options = ['--name-only', '--no-renames', '--no-relative', '--ignore-submodules=none', '-z'];
    return this.#list(['diff', ...options, ...range, '--']);
  }

  /** Those that only one of two commits has, newest first. */
  commitsBetween(from: string, to: string): { id: string; subject: string }[] {
    const lines = this.#list(['log', '--no-show-signature', '--format=%H %s', '-z', `${from}...${to}`, '--']);
    return lines.map((line) => ({ id: line.slice(0, line.indexOf(' ')), subject: line.slice(line.indexOf(' ') + 1) }));
  }

  untracked(): string[] {
    return this.#list(['ls-files', '--others', '--exclude-standard', '-z']);
  }

  tracked(): Set<string> {
    return new Set(this.#list(['ls-files', '-z']));
  }

  /** A file's content at a commit, if it was there. */
  bytesAt(commit: string, file: string): Buffer | undefined {
    const existed = this.#list(['--literal-pathspecs', 'ls-tree', '-z', commit, '--', file]).length > 0;
    return existed ? git(this.root, ['cat-file', 'blob', `${commit}:${file}`], 'git cat-file failed') : undefined;
  }

  /** Undefined when HEAD is detached. */
  branch(): string | undefined {
    return this.#lineOf(['branch', '--show-current']);
  }

  /** The remote's branch that the current one follows. */
  upstream(): string | undefined {
    return this.#lineOf(['config', `branch.${this.branch()}.merge`])?.replace(/^refs\/heads\//, '');
  }

  /** The URL of the branch's remote, of origin or of the first one: as configured, and after git's `insteadOf`. */
  remote(): { written?: string; rewritten?: string } | undefined {
    const names = this.#lineOf(['remote'])?.split('\n') ?? [];
    const wanted = [this.#lineOf(['config', `branch.${this.branch()}.remote`]), 'origin', names[0]];
    const name = wanted.find((one) => one && names.includes(one));
    if (!name) return undefined;
    const written = this.#lineOf(['config', `remote.${name}.url`]);
    return { written, rewritten: this.#lineOf(['remote', 'get-url', '--', name]) };
  }

  /** The settings whose names match a regular expression. */
  settings(pattern: string): [key: string, value: string][] {
    return (ifKnown(() => this.#list(['config', '-z', '--get-regexp', pattern])) ?? []).map((entry) => {
      const [key = '', ...lines] = entry.split('\n');
      return [key, lines.length > 0 ? lines.join('\n') : 'true'];
    });
  }

  ignores(file: string): boolean {
    return this.#lineOf(['check-ignore', '--', file]) !== undefined;
  }

  #lineOf(args: string[]): string | undefined {
    return ifKnown(() => this.#git(args).trim()) || undefined;
  }

  #list(args: string[]): string[] {
    return this.#git(args).split('\0').filter(Boolean);
  }

  #git(args: string[], failure = `git ${args[0]} failed`): string {
    return String(git(this.root, args, failure));
  }
}

/** The error's `cause` is what git said. */
export function git(
  cwd: string,
  args: string[],
  failure: string,
  options?: { env?: NodeJS.ProcessEnv; input?: Buffer },
): Buffer {
  const { status, stdout, stderr, error } = spawnSync('git', args, { ...options, cwd, maxBuffer: 2 ** 30 });
  if (status !== 0)
    throw new UnknownHistory(error ? `git could not be run: ${error.message}` : failure, { cause: stderr });
  return stdout;
}
