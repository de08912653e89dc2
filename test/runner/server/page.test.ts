import { createServer, request } from 'node:http';
import { expect, test } from 'vitest';
import { cutShort, manyTests, runOf } from '../../support/documents.ts';
import { is } from '../../support/expectations.ts';
import { absent, click, count, expectBrowsed, fill, sees } from '../../support/page-steps.ts';
import { listen, serve } from '../../support/servers.ts';
import { startServer } from '../../support/stores.ts';
import { projectWith, testOf } from '../../support/verdict.ts';
import { hostile, hostileRun } from '../reports/samples.ts';

const open = { action: 'open' };
const headline = (word) => ({ ...sees(word, '.banner .word'), exact: true });
const button = (name) => ({ role: 'button', name });
const environment = { watchdog: { enabled: false } };
const idleProject = () => projectWith([testOf('a', 'sql', { query: 'SELECT 1' })], {}, { environment });

/** The server under the prefix /status. `intercept` may answer a request in its place. */
async function behindProxy(url, intercept = () => false) {
  const proxy = createServer(async (incoming, response) => {
    const path = incoming.url.replace(/^\/status/, '');
    if (path === incoming.url) return response.writeHead(404).end();
    if (path === '') return response.writeHead(301, { location: '/status/' }).end();
    if (await intercept(path, response)) return;
    const onward = request(url + path, { method: incoming.method, headers: incoming.headers }, (answer) =>
      answer.pipe(response.writeHead(answer.statusCode, answer.headers)),
    );
    incoming.pipe(onward.on('error', () => response.destroy()));
  });
  return `http://127.0.0.1:${await listen(proxy)}/status/`;
}

test('Run all shows its progress, and then the failure with its values, steps and screenshot', async () => {
  const gate = {};
  const progressShown = new Promise((resolve) => Object.assign(gate, { open: resolve }));
  const target = await serve(async ({ path }, response) => {
    if (path === '/slow') await progressShown;
    if (path === '/page') return void response.setHeader('content-type', 'text/html').end('<h1>Closed</h1>');
    response.setHeader('content-type', 'application/json').end('{"total":9007199254740993}');
  });
  const http = (path, ...assertions) => ({ target: 'app', path, assertions, timeoutMs: 100_000 });
  const steps = [
    { action: 'open', path: '/page' },
    { ...sees('Open', 'h1'), timeoutMs: 200 },
  ];
  const tests = [
    testOf('slow', 'http', http('/slow'), { requirement: 'A' }),
    testOf('total', 'http', http('/', is('body.total', 3)), { requirement: 'B' }),
    testOf('sign', 'browser', { steps }, { requirement: 'B' }),
  ];
  const server = await startServer(projectWith(tests, { app: { type: 'http', url: target.url } }, { environment }));
  // The slow test ends only when the browser test, having seen the progress, asks for this address.
  const url = await behindProxy(server.url, (path) => void (path === '/?seen' && gate.open()));
  await expectBrowsed(url, {
    run: [
      ...[
        open,
        headline('Stale'),
        sees('it has not run yet', '#test-slow'),
        click(button('Run all')),
        sees('Running 2 of 3'),
      ],
      ...[{ action: 'open', url: `${url}?seen` }, headline('Red'), absent('progress')],
      ...[sees('B', { css: '.requirement h3', nth: 0 }), sees('Went red'), count('.thumbnails img', 1)],
      { action: 'press', element: '#test-total > summary', key: 'Enter' },
      ...[sees('3', '.expected'), sees('9007199254740993', '.actual')],
      ...[click('#test-sign > summary'), sees('expectText', '.steps'), count('#test-sign img', 1)],
      ...[click({ role: 'link', name: 'Manual run' }), sees('The run of', 'h1'), count('.test', 3)],
    ],
  });
});

test('projects, search, filters and older runs work on a phone, and imported text is not markup', async () => {
  const server = await startServer(idleProject());
  const query = { verdict: 'failed', kind: 'sql', message: 'a row is missing' };
  await server.post('/api/imports', runOf({ ...manyTests(400), query }, { at: 30 }));
  for (let at = 0; at < 24; at++) await server.post('/api/imports', runOf({ 'test.0': 'passed' }, { at }));
  await server.post('/api/imports', hostileRun({ project: hostile.toWellFormed(), environment: 'a&b=c#d' }));
  const tile = (text) => click({ text, within: '.tiles' });
  await expectBrowsed(
    server.url,
    {
      search: [
        ...[open, headline('2 of 2 not green'), tile('sample'), count('.test', 402)],
        ...[fill('Search tests', 'test.399'), count('.test', 1), fill('Search tests', '')],
        ...[click({ text: 'Failing', exact: true }), count('.test', 1), sees('a row is missing')],
        count({ role: 'img', name: 'Recent verdicts, oldest first: failed', exact: true }, 1),
        ...[{ action: 'select', element: { label: 'Kind' }, value: 'http' }, sees('No test matches')],
        ...[click(button('Older runs')), click(button('Older runs')), count('[aria-label="Run history"] li', 25)],
      ],
      hostile: [
        ...[open, click({ css: '.tile', nth: 0 }), sees('<img src=x onerror=alert(1)>', 'h1')],
        ...[click('summary.line'), sees('<img src=x', '.actual'), count('img[src=x]', 0)],
      ],
    },
    // The hostile run names a screenshot that was never sent.
    { viewport: { width: 360, height: 740 }, consoleErrors: 'record' },
  );
});

test('a link to a run survives signing in, after a wrong token and behind a path prefix too', async () => {
  const token = 'a-token-made-up-for-this-test';
  const server = await startServer(idleProject(), [], { VERDICT_TOKEN: token });
  await server.post('/api/imports', runOf({ b: 'failed' }, { runId: 'linked' }));
  const url = await behindProxy(server.url);
  const signIn = (value) => [fill('Token', value), click(button('Sign in'))];
  await expectBrowsed(
    url,
    {
      link: [
        { ...open, url: `${url}#project=sample&environment=test&run=linked`, status: 401 },
        ...[...signIn('wrong'), sees('not this server'), ...signIn(token), sees('The run of', 'h1')],
        ...[click(button('Sign out')), sees('Sign in')],
      ],
      form: [{ ...open, url: `${url}sign-in#run=linked` }, ...signIn(token), sees('The run of', 'h1')],
    },
    { consoleErrors: 'record' },
  );
});

test('an unchecked test never looks passed, and its row runs it', async () => {
  const target = await serve((_, response) => void response.end('up'));
  const served = testOf('served', 'http', { target: 'app', path: '/' });
  const server = await startServer(projectWith([served], { app: { type: 'http', url: target.url } }, { environment }));
  const skip = { verdict: 'skipped', unexpected: true, message: 'KEY is not set' };
  await server.post('/api/imports', runOf({ fine: 'passed', lapsed: 'passed', broken: 'failed' }));
  await server.post('/api/imports', runOf({ lapsed: skip }, { at: 1 }));
  let requests = 0;
  const url = await behindProxy(server.url, (path, response) => {
    const isRefused = path.startsWith('/api/runs?') && requests++ === 0;
    return isRefused && response.writeHead(429).end('{"error":"too many runs"}');
  });
  const show = (text) => click({ text, exact: true, within: '.filters' });
  const run = (key) => ({ action: 'press', element: button('Run served'), key });
  const steps = [
    ...[open, headline('Red and stale'), sees('1 test is failing. 2 tests are unchecked.', '.banner')],
    ...[sees('KEY is not set', '.banner'), sees('2', '.tally .unchecked dd'), sees('1', '.tally .passed dd')],
    ...[sees('1 passed 1 failed 2 unchecked', '.requirement .counts'), sees('fine', { css: '.test', nth: 3 })],
    ...[sees('Unchecked: it was not run: KEY is not set', '#test-lapsed'), count('#test-lapsed .mark.passed', 0)],
    ...[sees('Went stale', '[aria-label=Alerts]'), sees('served: it has not run yet', '[aria-label=Alerts]')],
    ...[show('Passed'), count('.test', 1), show('Unchecked'), count('.test', 2), count('button.run', 1)],
    ...[run('Enter'), sees('not started: too many runs', '#test-served'), run('Space'), count('.test', 1)],
    ...[sees('1 test is unchecked', '.banner'), show('All'), count('#test-served .mark.passed', 1)],
  ];
  await expectBrowsed(url, { steps }, { consoleErrors: 'record' });
  expect((await server.get('/api/runs?limit=1'))[0].summary).toMatchObject({ total: 1, passed: 1 });
});

test("a run's page says what the run is, and an opened test what its history says now", async () => {
  const server = await startServer(idleProject());
  const record = (tests, fields) => server.post('/api/imports', runOf(tests, { project: 'old', ...fields }));
  const evidence = [{ type: 'screenshot', name: 'never sent', path: 'shot.png', sha256: '0'.repeat(64) }];
  const failed = {
    verdict: 'failed',
    evidence,
    failure: { classification: 'unknown', confidence: 'low', rerun: 'verdict run' },
  };
  // The pass arrives last, so the failures were recorded as unknown.
  await record({ pay: failed }, { at: 1, revision: 'second' });
  await record({ pay: failed }, { at: 2, revision: 'third' });
  await record({ pay: 'passed' }, { at: 0, revision: 'first' });
  await record({ home: 'passed' }, { environment: 'quiet' });
  const skips = { chosen: 'skipped', gap: { verdict: 'skipped', unexpected: true, message: 'KEY is not set' } };
  const tests = { ...skips, long: { verdict: 'passed', shortened: true }, hung: cutShort };
  await record(tests, { environment: 'killed', runId: 'killed' });
  const at = (fragment) => ({ ...open, url: `${server.url}/#${fragment}` });
  await expectBrowsed(
    server.url,
    {
      regression: [
        ...[at('project=old&environment=test'), sees('Screenshot missing', '.thumbnails'), click('#test-pay .name')],
        ...[sees('confirmed-regression', '.diagnosis'), sees('"never sent" is missing'), count('img', 0)],
        { action: 'expectText', pattern: 'First failed in .*, at second. Last passed in .*, at first' },
        ...[click({ css: '.since a', nth: 1 }), headline('Green'), sees('first', '.facts')],
      ],
      quiet: [
        ...[at('project=old&environment=quiet'), headline('Green')],
        { action: 'expectText', pattern: 'for \\d+ days[^]*Last heard of \\d+ days ago', element: '.banner' },
      ],
      killed: [
        ...[at('project=sample&environment=test&run=killed'), headline('Crashed'), sees('imported', '.facts')],
        ...[sees('killed', 'h1'), sees('killed', 'nav [aria-current]'), sees('shortened', '#test-long')],
        ...[sees('Skipped unexpectedly', '#test-gap'), count('.mark.unexpected', 1)],
        ...[click({ role: 'link', name: 'Current state' }), sees('have verdicts: hung', '.notice')],
        sees('imported crashed', '[aria-label="Run history"]'),
      ],
    },
    { consoleErrors: 'record' },
  );
});

test('the tests are loaded again when a pass only ages, and troubles have their notices', async () => {
  const server = await startServer(idleProject());
  await server.post('/api/imports', runOf({ b: 'passed' }, { environment: 'other' }));
  const status = await server.get('/api/status?environment=other');
  const alert = (id, state, more) => ({
    ...{ id, type: 'went-red', failing: [`key-${id}`], at: status.since, reasons: [] },
    ...{
      deliveries: [{ channel: 'Slack', state, attempts: 1, error: state === 'refused' ? `error-${id}` : undefined }],
      ...more,
    },
  });
  const aged = {
    ...{ ...status, stale: true, counts: { ...status.counts, passed: 0, unchecked: 1 } },
    ...{ alertsOff: 'HOOK is not set', storeFailure: 'the disk is full', superseded: true },
    tests: [{ ...status.tests[0], unchecked: 'its pass is old', unscheduled: 'it asks an agent' }],
    alerts: [alert(1, 'refused'), alert(2, 'delivered', { cause: 'c was disabled' }), alert(3, 'refused')],
  };
  // The pass ages when the test, having seen green, opens its row.
  let project = status;
  const url = await behindProxy(server.url, (path, response) => {
    if (path.startsWith('/api/result')) project = aged;
    if (path.startsWith('/api/status')) return response.end(JSON.stringify(project));
    return path === '/api/overview' && response.end(JSON.stringify({ now: new Date(), projects: [project] }));
  });
  const steps = [
    ...[open, headline('Green'), click('summary.line'), sees('Unchecked: its pass is old', '#test-b')],
    { action: 'expectText', pattern: 'it asks an agent. Last checked \\d+ days ago', element: '#test-b' },
    ...[sees('A channel is off: HOOK is not set'), sees('the disk is full'), sees('is not in force')],
    ...[sees('key-2'), sees('c was disabled'), count({ text: 'undelivered', exact: true }, 1), sees('error-3')],
  ];
  await expectBrowsed(url, { steps });
});

test('the page stops looking green while its server is lost, or its project is stale or crashed', async () => {
  const server = await startServer(idleProject());
  await server.post('/api/imports', runOf({ b: 'passed' }, { environment: 'other' }));
  const overview = await server.get('/api/overview');
  const project = overview.projects.find((scope) => scope.environment === 'other');
  const withState = (state, more) => (response) =>
    response.end(JSON.stringify({ ...overview, projects: [{ ...project, ...state }], ...more }));
  const fleet = {
    workers: [{ id: 'worker-1', environment: 'other', seenAt: overview.now, busy: true }],
    waitingJobs: [],
  };
  const troubles = {
    refused: [(response) => response.destroy(), 'No connection'],
    hanging: [() => {}, 'No connection'],
    'gateway-page': [(response) => response.end('<h1>Down for maintenance</h1>'), 'No connection'],
    stale: [withState({ stale: true }), 'Stale'],
    crashed: [withState({ crashed: true }, { fleet }), 'Crashed', sees('worker-1')],
  };
  for (const [key, [answer, word, ...more]] of Object.entries(troubles)) {
    // The trouble begins when the test, having seen green, opens a row.
    let isTroubled = false;
    const url = await behindProxy(server.url, (path, response) => {
      isTroubled ||= path.startsWith('/api/result');
      if (path !== '/api/overview') return false;
      (isTroubled ? answer : withState({}))(response);
      return true;
    });
    const steps = [open, headline('Green'), click('summary.line'), headline(word), count('main.unsure', 1), ...more];
    await expectBrowsed(
      url,
      { [key]: [...steps, count('.green:not(.unsure *)', 0)] },
      { consoleErrors: 'record', failedRequests: 'record' },
    );
  }
});
