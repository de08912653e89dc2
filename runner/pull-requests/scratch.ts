import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Variables } from '../../environments/environment.ts';
import { IncompleteError } from '../errors/incomplete-error.ts';
import { type Checkout, git, ifKnown, UnknownHistory } from '../planning/git.ts';
import type { Connection } from './connect.ts';

const trailer = 'Written-by: Verdict';
/** An amended or squashed commit keeps its message, so the message says what Verdict had in it. */
const treeTrailer = 'Written-tree:';
/** Variables that would point git at the user's repository, or have it log its headers. */
const unwanted =
  /^GIT_(DIR|COMMON_DIR|WORK_TREE|INDEX_FILE|NAMESPACE|.*OBJECT_DIR.*|CONFIG_PARAMETERS|TRACE.*|CURL_VERBOSE)$/;

/**
 * A temporary bare repository, in which commits are built and from which they are pushed. So nothing in the user's
 * repository changes, and none of its hooks sees the token.
 */
export class Scratch {
  readonly folder = mkdtempSync(join(tmpdir(), 'verdict-git-'));
  readonly #env: Variables;

  constructor(
    checkout: Checkout,
    readonly connection: Connection,
    variables: Variables,
  ) {
    process.once('exit', () => rmSync(this.folder, { recursive: true, force: true, maxRetries: 3 }));
    const { url, authorization } = connection.git;
    const settings = [
      ['user.name', 'Verdict'],
      ['user.email', 'verdict@localhost'],
      ['http.lowSpeedLimit', '1'],
      ['http.lowSpeedTime', '60'],
      ...checkout.settings('^(user|http)\\.').filter(([key]) => !key.endsWith('.extraheader')),
      ['remote.origin.url', url],
      ['core.hooksPath', join(this.folder, 'no-hooks')],
      ['gc.auto', '0'],
      ['maintenance.auto', 'false'],
      ['credential.helper', ''],
      // Git would repeat the header after a redirect. The empty value drops headers that are configured already.
      ...(authorization
        ? [
            [`http.${url}.followRedirects`, 'false'],
            [`http.${url}.extraHeader`, ''],
            [`http.${url}.extraHeader`, `Authorization: ${authorization}`],
          ]
        : []),
    ];
    const env = Object.fromEntries(Object.entries(variables).filter(([name]) => !unwanted.test(name)));
    let count = Number(env.GIT_CONFIG_COUNT) || 0;
    for (const [key, value] of settings) {
      env[`GIT_CONFIG_KEY_${count}`] = key;
      env[`GIT_CONFIG_VALUE_${count++}`] = value;
    }
    this.#env = {
      ...env,
      GIT_CONFIG_COUNT: `${count}`,
      GIT_DIR: this.folder,
      GIT_TERMINAL_PROMPT: '0',
      GIT_ASKPASS: '',
    };
    this.#text(['init', '--bare', '--template=']);
  }

  branches(): Set<string> {
    const lines = this.#text(['ls-remote', '--heads', 'origin']).split('\n');
    return new Set(lines.flatMap((line) => line.split('\trefs/heads/')[1] ?? []));
  }

  /** Gives the branch's newest commit. A file's content is fetched only when it is read. */
  fetch(branch: string): string {
    this.#text(['fetch', '--depth=50', '--filter=blob:none', '--no-tags', 'origin', `refs/heads/${branch}`]);
    return this.#text(['rev-parse', 'FETCH_HEAD']);
  }

  /** Where a branch left its base, and whether only Verdict has added to it since. */
  forkOf(tip: string, base: string): { fork: string; isUntouched: boolean } {
    const log = this.#text(['log', '--no-show-signature', '--format=%T %P%n%B', '-z', `${base}..${tip}`]);
    const commits = log
      .split('\0')
      .filter(Boolean)
      .map((text) => {
        const [tree, parent] = text.split(/\s/);
        const isOwn = text.includes(trailer);
        const [, written = tree] = new RegExp(`^${treeTrailer} (\\w+)`, 'm').exec(text) ?? [];
        return { parent, isOwn, isAsWritten: isOwn && written === tree };
      });
    return {
      fork: this.#mergeBase(tip, base) || commits.findLast(({ isOwn }) => isOwn)?.parent || base,
      isUntouched: commits.every(({ isAsWritten }) => isAsWritten),
    };
  }

  changedFiles(from: string, to: string): string[] {
    return this.#text(['diff-tree', '-r', '--name-only', '-z', from, to]).split('\0').filter(Boolean);
  }

  has(commit: string, path: string): boolean {
    return this.#modeOf(commit, path) !== '';
  }

  read(commit: string, path: string): Buffer | undefined {
    return this.has(commit, path) ? this.#git(['cat-file', 'blob', `${commit}:${path}`]) : undefined;
  }

  commit(parent: string, files: Map<string, Buffer>, subject: string): string {
    this.#text(['read-tree', parent]);
    for (const [path, bytes] of files) {
      const blob = this.#text(['hash-object', '-w', '--no-filters', '--stdin'], bytes);
      this.#text(['update-index', '--add', '--cacheinfo', this.#modeOf(parent, path) || '100644', blob, path]);
    }
    const tree = this.#text(['write-tree', '--missing-ok']);
    return this.#text(['commit-tree', '-p', parent, '-m', subject, '-m', `${trailer}\n${treeTrailer} ${tree}`, tree]);
  }

  /** Never forced, so no commit on the remote can be lost. */
  push(commit: string, branch: string, ...options: string[]): void {
    this.#text(['push', ...options, '--no-follow-tags', 'origin', `${commit}:refs/heads/${branch}`]);
  }

  /** Undefined if the base has moved on by more than was fetched of it. */
  #mergeBase(tip: string, base: string): string | undefined {
    const found = ifKnown(() => git(this.folder, ['merge-base', tip, base], 'no common commit', { env: this.#env }));
    return found && String(found).trim();
  }

  #modeOf(commit: string, path: string): string {
    return this.#text(['ls-tree', commit, '--', `:(literal)${path}`]).slice(0, 6);
  }

  #text(args: string[], input?: Buffer): string {
    return String(this.#git(args, input)).trim();
  }

  #git(args: string[], input?: Buffer): Buffer {
    try {
      return git(this.folder, args, `git ${args[0]} failed`, { env: this.#env, input });
    } catch (error) {
      if (!(error instanceof UnknownHistory)) throw error;
      const said = String(error.cause ?? '').replace(/^hint:.*/gm, '');
      const reason = this.connection.secrets.redact(said).replace(/\s+/g, ' ').trim().slice(0, 600);
      throw new IncompleteError(`${error.message}${reason && `: ${reason}`}`);
    }
  }
}
