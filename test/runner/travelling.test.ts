/** Routines, fixtures, cases and files give the same tests wherever a manifest goes. */
import { execFileSync } from 'node:child_process';
import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { hashOf } from '../../manifest-schema/hash.ts';
import { readFromSent, sendFiles } from '../../manifest-schema/input-files.ts';
import { loadManifest } from '../../manifest-schema/load.ts';
import { placeOf } from '../../manifest-schema/tests.ts';
import { propose } from '../../runner/authoring/writer/propose.ts';
import { jobText, parseJob } from '../../runner/fleet/job.ts';
import * as library from '../../runner/index.ts';
import { makePlan } from '../../runner/planning/plan.ts';
import { builtIn } from '../../runner/registry/built-in.ts';
import { manifestOfTexts } from '../../runner/server/run-message.ts';
import { serve } from '../support/servers.ts';
import { startServer } from '../support/stores.ts';
import { folderWith, testOf, verdict, withResults } from '../support/verdict.ts';

const shared = `routines:
  send:
    params: [to]
    steps:
      - kind: http
        spec: { target: api, method: POST, path: "/\${with.to}", bodyFile: ../data/body.json }
  again:
    params: [step]
    steps: [{ action: open, path: / }, { use: "\${with.step}" }]
  home:
    steps: [{ action: open, path: / }]
fixtures:
  seed:
    steps:
      - kind: http
        spec: { target: api, method: POST, path: /seed, body: { price: 1.10, 2: b, 1: a } }
        capture: { id: body.id }
    cleanup: [{ kind: http, spec: { target: api, method: POST, path: /end, bodyFile: ../suite/end.bin } }]
`;
const tests = `project: shop
requirements: { R: { title: r, paths: [src/**] } }
defaults: { requirement: R, target: api, tags: [shop], timeoutMs: 20000 }
tests:
  - { key: routine, name: n, kind: flow, spec: { steps: [{ use: send, with: { to: sent } }] } }
  - { key: fixture, name: n, kind: http, spec: { path: "/items/\${fixture.seed.id}" } }
  - key: row.\${case.id}
    name: n
    kind: http
    cases: { file: ../suite/rows.yaml }
    spec:
      path: /rows/\${case.id}
      assertions:
        - status equals \${case.status}
  - { key: page, name: n, kind: browser, enabled: false, spec: { steps: [{ use: again, with: { step: home } }] } }
`;
const files = {
  '.git/keep': '',
  'suite/common.yaml': shared,
  'suite/tests.yaml': tests,
  'suite/rows.yaml': '- { id: 01, status: 200 }\n- { id: b, status: 200 }\n',
  'suite/end.bin': Uint8Array.of(0, 255),
  'data/body.json': '{"a": 1}',
};
const hashesOf = (manifest) => Object.fromEntries(manifest.tests.map((test) => [test.key, hashOf(test)]));
const load = (folder) => loadManifest(join(folder, 'suite'), builtIn);

async function project() {
  const seen: string[] = [];
  const { url } = await serve((request, response) => {
    seen.push(`${request.url} ${request.body}`);
    response.setHeader('content-type', 'application/json').end('{"id": 5}');
  });
  const cwd = folderWith({ ...files, 'verdict.env.yaml': { name: 't', targets: { api: { type: 'http', url } } } });
  return { cwd, seen };
}

function expectWholeRun({ results }, seen, manifest) {
  expect(results.map(({ verdict }) => verdict)).toEqual([...Array(4).fill('passed'), 'skipped']);
  expect(Object.fromEntries(results.map(({ key, specHash }) => [key, specHash]))).toEqual(hashesOf(manifest));
  const sent = ['/sent {"a": 1}', '/seed {"price":1.10,"2":"b","1":"a"}', '/items/5 ', '/rows/01 ', '/end \0\uFFFD'];
  expect(seen).toEqual(expect.arrayContaining(sent));
}

it('plans the tests of a changed routine, fixture, row or file', async () => {
  const cwd = folderWith(files);
  const git = (...args) => execFileSync('git', ['-c', 'user.name=t', '-c', 'user.email=t@t', ...args], { cwd });
  for (const command of ['init -q', 'add .', 'commit -qm first']) git(...command.split(' '));
  for (const [file, from, to, keys] of [
    ['suite/common.yaml', '"/${with.to}"', '"/v2/${with.to}"', ['routine']],
    ['suite/common.yaml', '/seed', '/sow', ['fixture']],
    ['suite/end.bin', '\0', '\x01', ['fixture']],
    ['suite/rows.yaml', 'b, status: 200', 'b, status: 404', ['row.b']],
    ['data/body.json', '1', '2', ['routine']],
  ] as const) {
    const before = readFileSync(join(cwd, file), 'latin1');
    writeFileSync(join(cwd, file), before.replace(from, to), 'latin1');
    const plan = await makePlan(await load(cwd), { since: 'HEAD', environmentFiles: [], isOutput: () => false });
    expect([plan.tests.map(({ key }) => key), plan.fullRunReasons], file).toEqual([keys, []]);
    writeFileSync(join(cwd, file), before, 'latin1');
  }
});

it('packs an archive that runs without the repository', async () => {
  const { cwd, seen } = await project();
  const manifest = await load(cwd);
  const out = join(folderWith(), 'out');
  const packed = await verdict(['pack', 'suite', '--out', out], { cwd });
  expect(packed.code, packed.stderr).toBe(0);
  rmSync(cwd, { recursive: true });
  expectWholeRun(withResults(await verdict(['run', 'manifest'], { cwd: out })).document, seen, manifest);
});

it('packs no archive in which a body would be run as a manifest', async () => {
  const { cwd } = await project();
  const other = { project: 'shop', tests: [testOf('other', 'http', { target: 'api', path: '/' })] };
  writeFileSync(join(cwd, 'data/body.json'), JSON.stringify(other));
  const packed = await verdict(['pack', 'suite', '--out', 'out'], { cwd });
  expect([packed.code, packed.stderr]).toEqual([2, expect.stringContaining('would not have the same tests')]);
});

it('is served, and read again when a file that it names changes', async () => {
  const { cwd, seen } = await project();
  const server = await startServer(cwd, ['suite']);
  expectWholeRun(await server.run(), seen, await load(cwd));
  writeFileSync(join(cwd, 'data/body.json'), '{"a": 22}');
  await server.run();
  expect(seen).toContain('/sent {"a": 22}');
});

it('runs through the library', async () => {
  const { cwd, seen } = await project();
  const environment = await library.loadEnvironment(join(cwd, 'verdict.env.yaml'));
  const results = await library.run(await library.loadManifest(join(cwd, 'suite')), environment);
  expectWholeRun(results, seen, await load(cwd));
});

it("reaches a worker and a server's suite without the disk", async () => {
  const cwd = folderWith(files);
  const manifest = await load(cwd);
  const texts = manifest.files.map((file) => ({ file, text: readFileSync(file, 'utf8') }));
  const job = jobText(manifest, manifest.tests, { runId: 'r' }, { written: (text) => text });
  rmSync(cwd, { recursive: true });
  const { manifest: theirs } = await parseJob(job, builtIn);
  expect(hashesOf(theirs)).toEqual(hashesOf(manifest));
  expect(placeOf(theirs.tests[0], ['spec', 'steps', 0])).toMatchObject({ file: manifest.files[0], line: 5 });
  const served = await manifestOfTexts(texts, builtIn, readFromSent(sendFiles(manifest.inputs.values())));
  expect(hashesOf(served)).toEqual(hashesOf(manifest));
});

describe('adding tests', () => {
  const plain = { ...files, 'suite/tests.yaml': tests.replace(/requirements.*\n/, '') };

  it('passes over a file of routines, and leaves the rest as it is typed', async () => {
    const { cwd } = await project();
    writeFileSync(join(cwd, 'suite/tests.yaml'), plain['suite/tests.yaml']);
    const flags = '--key new --requirement NEW --name New --target api --path /items/${fixture.seed.id}'.split(' ');
    const added = await verdict(['add', 'suite', ...flags, '--assert', 'status equals 200'], { cwd });
    expect(added.code, added.stderr).toBe(0);
    expect(readFileSync(join(cwd, 'suite/common.yaml'), 'utf8')).toBe(shared);
    const text = readFileSync(join(cwd, 'suite/tests.yaml'), 'utf8');
    expect(text.startsWith(plain['suite/tests.yaml'])).toBe(true);
    expect(text.slice(plain['suite/tests.yaml'].length)).toMatch(/^(?![\s\S]*(tags|timeoutMs))[\s\S]*key: new/);
  });

  it("takes the defaults of the requirement's file, and names a body from there", async () => {
    const other = { project: 'shop', tests: [] };
    const cwd = folderWith({ ...plain, 'suite/a/first.json': other });
    const drafts = [{ test: testOf('new', 'http', { method: 'POST', path: '/', bodyFile: 'end.bin' }) }];
    const { files, manifest } = await propose({ paths: [join(cwd, 'suite')], drafts });
    expect(files.map(({ file }) => file)).toEqual([join(cwd, 'suite/tests.yaml')]);
    expect(manifest.tests.at(-1).steps[0].target).toBe('api');
  });

  it('lets a generator find its tests unchanged under defaults, and update them', async () => {
    const cwd = folderWith(plain);
    const generate = async (path) => {
      const drafts = [{ test: testOf('made', 'http', { target: 'api', path }, { requirement: 'NEW' }) }];
      const proposal = await propose({ paths: [join(cwd, 'suite')], drafts, by: 'openapi', mayReplace: () => true });
      for (const { file, after } of proposal.files) writeFileSync(file, after);
      return proposal;
    };
    expect(await generate('/a')).toMatchObject({ added: ['made'] });
    expect(await generate('/a')).toMatchObject({ unchanged: ['made'], files: [] });
    expect(await generate('/b')).toMatchObject({ updated: ['made'] });
  });
});
