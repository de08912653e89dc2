import { spawnSync } from 'node:child_process';

/** Git could not say what changed. A plan then selects everything. */
export class UnknownHistory extends Error {}

/** A repository's changes since the point where its checked-out commit left another. Paths start at `root`. */
export class Changes {
  readonly root: string;
  readonly base: string;

  constructor(folder: string, since: string) {
    this.root = git(folder, ['rev-parse', '--show-toplevel'], 'the manifest is not in a git repository').trim();
    // A reference that looks like an option is still a reference.
    const ref = this.#git(
      ['rev-parse', '--verify', '--end-of-options', `${since}^{commit}`],
      `git does not know "${since}"`,
    );
    this.base = this.#git(
      ['merge-base', ref.trim(), 'HEAD'],
      `"${since}" and HEAD share no history here; is the clone shallow?`,
    ).trim();
  }

  /** Committed, staged, unstaged and untracked, sorted. A renamed file counts under both its names. */
  files(): string[] {
    const diff = (...range: string[]) =>
      this.#list([
        'diff',
        '--name-only',
        '--no-renames',
        '--no-relative',
        '--ignore-submodules=none',
        '-z',
        ...range,
        '--',
      ]);
    const untracked = this.#list(['ls-files', '--others', '--exclude-standard', '-z']);
    return [...new Set([diff(this.base, 'HEAD'), diff('--cached'), diff(), untracked].flat())].sort();
  }

  tracked(): Set<string> {
    return new Set(this.#list(['ls-files', '-z']));
  }

  /** A file's text at the base, if it was there. */
  textAtBase(file: string): string | undefined {
    const existed = this.#list(['--literal-pathspecs', 'ls-tree', '-z', this.base, '--', file]).length > 0;
    return existed ? this.#git(['cat-file', 'blob', `${this.base}:${file}`]) : undefined;
  }

  #list(args: string[]): string[] {
    return this.#git(args).split('\0').filter(Boolean);
  }

  #git(args: string[], failure = `git ${args[0]} failed`): string {
    return git(this.root, args, failure);
  }
}

function git(cwd: string, args: string[], failure: string): string {
  const { status, stdout, error } = spawnSync('git', args, { cwd, maxBuffer: 2 ** 30 });
  if (status !== 0) throw new UnknownHistory(error ? `git could not be run: ${error.message}` : failure);
  return new TextDecoder().decode(stdout);
}
