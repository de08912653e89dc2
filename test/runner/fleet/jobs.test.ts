import { existsSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { sql } from 'kysely';
import { expect, it } from 'vitest';
import { Secrets } from '../../../environments/secrets.ts';
import { specHash } from '../../../manifest-schema/hash.ts';
import { Redactor } from '../../../runner/engine/redactor.ts';
import { jobText, parseJob as parseJobWith } from '../../../runner/fleet/job.ts';
import { splitIntoJobs } from '../../../runner/fleet/sizing.ts';
import { builtIn } from '../../../runner/registry/built-in.ts';
import { pageTest, sqlTest, startFleet, verdictsOf } from '../../support/fleet.ts';
import { expandedManifest, plainTest, writtenTests } from '../../support/inputs.ts';
import { createDatabase } from '../../support/postgres.ts';
import { eventually, serve } from '../../support/servers.ts';
import { storeAt } from '../../support/stores.ts';
import { projectWith, testOf, verdict, withResults } from '../../support/verdict.ts';

const parseJob = (text) => parseJobWith(text, builtIn);

it("folds a server's SQL pass and a worker's browser pass into one answer, and is not green before", async () => {
  const flow = testOf('flow', 'flow', { steps: [{ kind: 'browser', spec: pageTest('flow').spec }] });
  const tests = [pageTest('page'), sqlTest, flow, pageTest('off', {}, { enabled: false })];
  const fleet = await startFleet(tests, { environment: { name: "any 'text' / é" } });
  const alone = await fleet.gate('--deadline', '3s');
  expect(alone).toMatchObject({ code: 4, stdout: '' });

  const health = await eventually(() => fleet.get('/api/health').then((state) => state.tests.length > 0 && state));
  expect(health).toMatchObject({ health: 'none', crashed: false, tests: [{ key: 'sql', verdict: 'passed' }] });
  const [{ runId }] = health.tests;
  expect(await fleet.get(`/api/runs/${runId}`)).toMatchObject({ status: 'running', withFleet: 2, workers: 0 });
  expect([await fleet.get('/api/runs'), await fleet.alerts()]).toEqual([[], []]);
  expect(await fleet.view()).toMatchObject({ workers: [], waitingJobs: [{ runId, tests: 1 }, { runId }] });

  await fleet.worker({ name: 'another' });
  await fleet.worker();
  const run = await fleet.finished(runId);
  expect(Object.entries(verdictsOf(run)).join(' ')).toBe('page,passed sql,passed flow,passed off,skipped');
  expect(await fleet.get('/api/runs')).toMatchObject([{ runId, exitCode: 0, summary: { total: 4, passed: 3 } }]);
  expect([(await fleet.get('/api/health')).health, await fleet.alerts()]).toEqual(['green', ['went-green']]);
  expect((await fleet.view()).waitingJobs).toEqual([]);
  expect((await fleet.view()).workers.map((worker) => worker.environment).sort()).toEqual(['another', run.environment]);
});

it("gives a gate a worker's failure as a local run has it, and keeps the worker's secrets out of the store", async () => {
  const secret = 'only-the-worker-knows-this';
  const slack = await serve((_, response) => response.end('ok'));
  const steps = [
    { action: 'open', path: '/page?key=${app.KEY}&run=${run.id}' },
    { action: 'expectText', text: 'Goodbye', timeoutMs: 200 },
  ];
  const fleet = await startFleet([sqlTest, testOf('fails', 'browser', { steps })]);
  const app = { secrets: { KEY: secret }, setup: 'touch ran' };
  const worker = await fleet.worker({ app, alerts: { slackWebhook: slack.url } });
  const gated = withResults(await fleet.gate());
  expect(gated).toMatchObject({ code: 1, verdicts: { sql: 'passed', fails: 'failed' } });
  expect(fleet.site.requests[0].url).toBe(`/page?key=${secret}&run=${gated.document.runId}`);
  expect(existsSync(join(worker.home, 'ran'))).toBe(false);

  const cwd = projectWith([sqlTest, testOf('fails', 'browser', { steps })], {
    app: { ...app, type: 'http', url: fleet.site.url },
  });
  const local = withResults(await verdict(['run', '--key', 'fails'], { cwd })).results.fails;
  expect(local.source.line).toBeGreaterThan(1);
  expect(gated.results.fails).toMatchObject({ source: local.source, specHash: local.specHash });
  expect(gated.results.fails.failure.rerun).toBe('verdict run verdict.yaml --env verdict.env.yaml --key fails');

  const { screenshots } = (await fleet.get('/api/status')).tests.find((test) => test.key === 'fails');
  expect(await (await fleet.ask(`/api/evidence/${screenshots[0]}`)).text()).toContain('PNG');
  expect((await eventually(() => slack.requests[0])).body).toContain('went red');
  const { rows } = await sql`select database_to_xml(false, false, '')::text`.execute(
    (await storeAt(fleet.store)).database.read,
  );
  const everything = JSON.stringify([rows, gated, worker.output, fleet.output]);
  expect(JSON.stringify(rows)).toContain('Goodbye');
  for (const hidden of [secret, new URL(fleet.store).password]) expect(everything).not.toContain(hidden);
});

it("reports a worker's skips, and a job that it cannot run", async () => {
  const elsewhere = (key, fields) => pageTest(key, { target: 'absent' }, fields);
  const fleet = await startFleet([
    sqlTest,
    elsewhere('optional'),
    elsewhere('needed', { required: true }),
    pageTest('page'),
  ]);
  await fleet.worker({ app: { type: 'agent' } });
  expect(withResults(await fleet.gate('--key', 'sql,optional'))).toMatchObject({
    code: 0,
    results: { optional: { verdict: 'skipped', message: expect.stringContaining('absent') } },
  });
  const others = [['sql,needed'], ['sql,optional', '--fail-on-skip'], ['optional']];
  expect((await Promise.all(others.map((args) => fleet.gate('--key', ...args)))).map(({ code }) => code)).toEqual([
    3, 3, 3,
  ]);
  expect(withResults(await fleet.gate('--key', 'sql,page'))).toMatchObject({
    code: 4,
    results: { page: { interrupted: true, message: expect.stringContaining('needs a target of type http') } },
  });
});

it('is refused on SQLite, and never shows the password of a store that it cannot reach', async () => {
  const cwd = projectWith([pageTest('page')], {});
  for (const args of [
    ['serve', '--fleet'],
    ['worker', '--store', 'store.db'],
  ])
    expect(await verdict(args, { cwd })).toMatchObject({ code: 2, stderr: expect.stringContaining('PostgreSQL') });
  const wrong = Object.assign(new URL(await createDatabase()), { password: 'not-the-password' });
  const refused = await verdict(['worker', '--store', wrong.href], { cwd });
  expect(refused.code).toBe(4);
  expect(refused.stderr).not.toContain(wrong.password);
});

it('carries a spec exactly, and refuses one that is not valid', async () => {
  const manifest = await expandedManifest(`
    project: shop
    tests:
      - key: 001
        requirement: 1.10
        name: "NUL \\0 and half a pair \\ud800"
        kind: browser
        spec:
          steps: [{ action: fill, element: '#a', value: 010 }, { action: open, path: "/\${app.KEY}" }]
          assertions: [{ path: captured.id, op: oneOf, value: [9007199254740993, 0.1000000000000000000001, 1e400] }]`);
  const text = jobText(manifest, manifest.tests, { runId: 'run' }, new Redactor(new Secrets([])));
  const [tests, sent] = [(await parseJob(text)).manifest, manifest].map(writtenTests);
  expect(tests).toEqual(sent);
  expect(specHash(tests[0])).toBe(specHash(sent[0]));
  expect(text).toContain('[9007199254740993,');
  await expect(parseJob(text.replace('${app.KEY}', '${env.HOME}'))).rejects.toThrow('env');
  await expect(parseJob(text.replace('"version":1', '"version":2'))).rejects.toThrow('another release');
});

it('puts each test in one job, evenly, and one that may not be repeated in a job of its own', () => {
  const check = (plain, writing, idle) => {
    const tests = Array.from({ length: plain + writing }, (_, index) =>
      plainTest(pageTest(`t${index}`, index < writing ? { requires: ['writes'] } : {})),
    );
    const jobs = splitIntoJobs(tests, idle);
    expect(
      jobs
        .flat()
        .map((test) => test.key)
        .sort(),
    ).toEqual(tests.map((test) => test.key).sort());
    const sizes = jobs.filter((job) => job.every((test) => !test.written.spec.requires)).map((job) => job.length);
    expect(jobs.length - sizes.length).toBe(writing);
    expect(sizes.reduce((sum, size) => sum + size, 0)).toBe(plain);
    expect(sizes.length).toBeGreaterThanOrEqual(Math.min(plain, Math.max(4, idle.length)));
    expect(Math.max(...sizes) - Math.min(...sizes)).toBeLessThanOrEqual(1);
  };
  const idle = fc.array(fc.integer({ min: 1, max: 8 }), { maxLength: 12 });
  fc.assert(fc.property(fc.nat(300), fc.nat(5), idle, check), { seed: 6 });
});

it("says at which of the server's revisions a worker's test began to fail", async () => {
  const page = { text: 'Hello' };
  const site = await serve((_, response) => void response.setHeader('content-type', 'text/html').end(page.text));
  const steps = [{ action: 'open' }, { action: 'expectText', text: 'Hello', timeoutMs: 2000 }];
  const fleet = await startFleet([testOf('page', 'browser', { steps })], { args: ['--revision', 'good'] });
  await fleet.worker({ app: { url: site.url } });
  await fleet.finished(await fleet.begin());
  page.text = 'Closed';
  await fleet.finished(await fleet.begin({ revision: 'bad' }));
  expect((await fleet.get('/api/alerts')).at(-1).reasons).toMatchObject([
    { revision: 'bad', lastPassRevision: 'good' },
  ]);
});
