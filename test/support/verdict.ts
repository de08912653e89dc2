import { spawn } from 'node:child_process';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { afterAll } from 'vitest';

export const root = join(import.meta.dirname, '../..');
export const launcher = join(root, 'bin/verdict.js');

const folders: string[] = [];
afterAll(() => {
  for (const folder of folders.splice(0)) rmSync(folder, { recursive: true, force: true });
});

/** A temporary folder with the given files. Anything but text or bytes is written as JSON. */
export function folderWith(files = {}) {
  const folder = mkdtempSync(join(tmpdir(), 'verdict-test-'));
  folders.push(folder);
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    const isRaw = typeof content === 'string' || content instanceof Uint8Array;
    writeFileSync(join(folder, name), isRaw ? content : JSON.stringify(content, null, 1));
  }
  return folder;
}

/** The test's own variables, without those by which CI, a proxy or a terminal would change the command's behaviour. */
const variables = Object.fromEntries(
  Object.entries(process.env).filter(
    ([name]) =>
      !/^(CI|GITHUB_.*|(NO|FORCE)_COLOR|.*_proxy|NODE_EXTRA_CA_CERTS|VERDICT_(GIT_.*|TOKEN)|(GH|GITEA)_TOKEN|(SYSTEM|BUILD)_.*)$/i.test(
        name,
      ),
  ),
);

/** Starts the built command. `output` grows as it prints, and `done` gives its exit code too. */
export function start(args, { cwd = folderWith(), env = {}, input = '', nodeArgs = [] } = {}) {
  const child = spawn(process.execPath, [...nodeArgs, launcher, ...args], { cwd, env: { ...variables, ...env } });
  const output = { stdout: '', stderr: '' };
  for (const name of ['stdout', 'stderr']) {
    child[name].setEncoding('utf8').on('data', (text) => {
      output[name] += text;
    });
  }
  if (input !== null) child.stdin.on('error', () => {}).end(input);
  const done = new Promise((resolve) => child.on('close', (code) => resolve({ code, cwd, ...output })));
  return { child, output, done };
}

/** Runs the built command to its end: `{code, stdout, stderr, cwd}`. */
export const verdict = (args, options = {}) => start(args, options).done;

/** A test with its mandatory fields filled in. */
export const testOf = (key, kind, spec, fields = {}) => ({ key, requirement: 'R', name: key, kind, spec, ...fields });

/** A finished run with its results document, each result by key, and each verdict by key. */
export function withResults(finished) {
  if (finished.stdout === '') throw new Error(`exit ${finished.code}, and no results:\n${finished.stderr}`);
  const document = JSON.parse(finished.stdout);
  const results = Object.fromEntries(document.results.map((result) => [result.key, result]));
  const verdicts = Object.fromEntries(document.results.map((result) => [result.key, result.verdict]));
  return { ...finished, document, results, verdicts };
}

/** A folder with a manifest (a list of tests, or the file's text) and an environment with the given targets. */
export const projectWith = (tests, targets, { environment = {}, files = {} } = {}) =>
  folderWith({
    'verdict.yaml': typeof tests === 'string' ? tests : { project: 'sample', tests },
    'verdict.env.yaml': { name: 'test', targets, ...environment },
    ...files,
  });

/** Writes such a project and runs it. */
export async function runTests(tests, targets, { args = [], environment = {}, files = {}, ...options } = {}) {
  const cwd = projectWith(tests, targets, { environment, files });
  return withResults(await verdict(['run', ...args], { cwd, ...options }));
}
