import { execFile } from 'node:child_process';
import { copyFileSync, mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { beforeAll, expect, test } from 'vitest';
import { sourcesOfCommand } from './support/bundles.ts';
import { createDatabase } from './support/postgres.ts';
import { listen, serve } from './support/servers.ts';
import { projectWith, root, testOf, withResults } from './support/verdict.ts';

const program = `
import { exitCode, foldHealth, InvalidInput, loadEnvironment, loadManifest, run, stringifyJson, validateManifest } from 'verdict-runner';

const settings = () => JSON.stringify([process.eventNames().map((name) => [name, process.listenerCount(name)]), process.exitCode, process.cwd(), process.env]);
const before = settings();
const [manifest, environment] = await Promise.all([loadManifest('verdict.yaml'), loadEnvironment('verdict.env.yaml')]);
const results = await run(manifest, environment);
const refusal = await run({ project: 'p', tests: [{ key: 'a' }] }, environment).catch((error) => error instanceof InvalidInput);
const problems = await validateManifest('project: p');
console.log(stringifyJson({ ...results, code: exitCode(results), fold: foldHealth([results]).health, refusal, problems, untouched: settings() === before }));
`;
const typed = `
import { loadEnvironment, loadManifest, type Results, run } from 'verdict-runner';
const results: Results = await run(await loadManifest('a'), await loadEnvironment('b'), { retries: 1 });
// @ts-expect-error A verdict is one of four words.
export const verdict: 'maybe' | undefined = results.results[0]?.verdict;

import type { ManifestFile, Step, Test, TestKind, PathSegments } from 'verdict-runner';
export const kind: TestKind | undefined = results.results[0]?.kind;
export const pathOf = (step: Step) => step.kind === 'http' && step.spec.path?.toUpperCase();
export const pathsOf = (test: Test) => test.kind === 'flow' && test.spec.steps.map(pathOf);
export const testsOf = (file: ManifestFile): Test[] => file.tests;
export const trail: PathSegments = ['spec', 0];

type Ping = import('verdict-runner').CommonSpec & { count: number };
export const ping: import('verdict-runner').KindDefinition<Ping> = {
  name: 'ping',
  spec: { properties: { count: { type: 'integer' } } },
  subject: ['count'],
  targetTypes: ['http'],
  // @ts-expect-error The spec has no such field.
  load: () => ({ open: () => ({ observe: async (spec, { target }) => ({ subject: { url: target.url, count: spec.cuont } }) }) }),
};
`;

let cwd = '';
const exec = (command, ...args) => promisify(execFile)(command, args, { cwd }).catch((error) => error);

/** Unpacks the tarball outside the checkout, beside links to its declared dependencies and nothing else. */
beforeAll(async () => {
  const { url } = await serve((_, response) => response.setHeader('content-type', 'text/html').end('<p>Hello'));
  const tests = [
    testOf('http', 'http', {
      target: 'app',
      path: '/',
      assertions: [{ path: 'text', op: 'notMatches', value: '(l+)+o' }],
    }),
    testOf('sql', 'sql', { query: 'SELECT 1' }),
    testOf('endpoint', 'endpoint', { endpoint: 'one' }),
    testOf('browser', 'browser', { steps: [{ action: 'open' }, { action: 'expectText', text: 'Hello' }] }),
  ];
  const targets = {
    app: { type: 'http', url },
    database: { type: 'postgres', url: await createDatabase() },
    endpoints: { type: 'endpoints', module: 'one.mjs' },
  };
  cwd = projectWith(tests, targets, {
    files: {
      'one.mjs': 'export const one = () => 1;',
      'program.mjs': program,
      'typed.mts': typed,
      'node_modules/verdict-runner/.keep': '',
    },
  });
  await exec('npm', 'pack', root, '--ignore-scripts');
  await exec(
    'tar',
    '-xzf',
    readdirSync(cwd).find((name) => name.endsWith('.tgz')),
    '--strip-components=1',
    '-C',
    'node_modules/verdict-runner',
  );
  for (const name of [
    ...Object.keys(JSON.parse(readFileSync(join(root, 'package.json'), 'utf8')).dependencies),
    '@types/node',
  ]) {
    mkdirSync(dirname(join(cwd, 'node_modules', name)), { recursive: true });
    symlinkSync(join(root, 'node_modules', name), join(cwd, 'node_modules', name));
  }
});

const verdicts = { http: 'failed', sql: 'passed', endpoint: 'passed', browser: 'passed' };

test('the installed command runs every kind, and records', async () => {
  const finished = await exec(
    process.execPath,
    'node_modules/verdict-runner/bin/verdict.js',
    'run',
    '--store',
    'store.db',
  );
  expect(withResults(finished)).toMatchObject({ code: 1, verdicts });
});

test('the library does the same, prints nothing, leaves the process as it was, and lets it end', async () => {
  const finished = withResults(await exec(process.execPath, 'program.mjs'));
  expect(finished).toMatchObject({
    stderr: '',
    verdicts,
    document: { code: 1, fold: 'red', refusal: true, problems: [{ line: 1 }], untouched: true },
  });
});

test('the library has types', async () => {
  const options = ['--noEmit', '--strict', '--module', 'nodenext', '--target', 'es2022', '--types', 'node'];
  expect(
    (await exec(process.execPath, join(root, 'node_modules/typescript/bin/tsc'), ...options, 'typed.mts')).stdout,
  ).toBe('');
});

test("the docs' plug-in runs as the package ships it", async () => {
  const port = await listen(
    createServer((socket) => socket.on('error', () => {}).once('data', () => socket.write('+PONG\r\n'))),
  );
  const [environment, manifest] = Array.from(
    readFileSync(join(root, 'docs/plugins.md'), 'utf8').matchAll(/^```yaml\n(.*?)^```/gms),
    ([, text]) => text,
  );
  copyFileSync(join(cwd, 'node_modules/verdict-runner/docs/examples/tcp.mjs'), join(cwd, 'tcp.mjs'));
  writeFileSync(join(cwd, 'tcp.yaml'), manifest);
  writeFileSync(join(cwd, 'tcp.env.yaml'), environment.replace('6379', port));
  const finished = await exec(
    process.execPath,
    'node_modules/verdict-runner/bin/verdict.js',
    'run',
    'tcp.yaml',
    '--env',
    'tcp.env.yaml',
  );
  expect(withResults(finished).verdicts).toEqual({ 'cache.answers': 'passed' });
});

test('the SBOM and the notices declare every package that is bundled', () => {
  const read = (name) => readFileSync(join(cwd, 'node_modules/verdict-runner/dist', name), 'utf8');
  const { components, ...sbom } = JSON.parse(read('sbom.cdx.json'));
  expect(sbom).toMatchObject({ bomFormat: 'CycloneDX', metadata: { component: { name: 'verdict-runner' } } });
  const { packages } = JSON.parse(readFileSync(join(root, 'package-lock.json'), 'utf8'));
  const folders = sourcesOfCommand(join(cwd, 'node_modules/verdict-runner/dist')).flatMap(
    (source) => /node_modules\/(?:.*node_modules\/)?(?:@[^/]+\/)?[^/]+/.exec(source) ?? [],
  );
  expect(folders).toContain('node_modules/undici');
  // The page's script is bundled apart, and jsonpath-plus ships with jsep inside it.
  for (const folder of new Set([...folders, 'node_modules/preact', 'node_modules/jsep'])) {
    const name = folder.split('node_modules/').at(-1).replace('@', '%40');
    expect(components.map(({ purl }) => purl)).toContain(`pkg:npm/${name}@${packages[folder].version}`);
  }
  const notices = read('THIRD-PARTY-NOTICES.txt').split(`\n${'-'.repeat(80)}\n\n`);
  expect(notices.map((notice) => notice.split(' (')[0])).toEqual(components.map((one) => `${one.name} ${one.version}`));
  for (const notice of notices) expect(notice).toMatch(/permission|redistribution/i);
});
