import { createServer, request } from 'node:http';
import { test } from 'vitest';
import { manyTests, runOf } from '../../support/documents.ts';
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
      ...[open, headline('No verdict'), sees('not run yet'), click(button('Run all')), sees('Running 2 of 3')],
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

test('with a token, the page has a sign-in and a sign-out, behind a path prefix too', async () => {
  const token = 'a-token-made-up-for-this-test';
  const url = await behindProxy((await startServer(idleProject(), [], { VERDICT_TOKEN: token })).url);
  const signIn = (value) => [fill('Token', value), click(button('Sign in'))];
  const steps = [{ ...open, status: 401 }, ...signIn('wrong'), sees('not this server'), ...signIn(token)];
  steps.push(headline('No verdict'), click(button('Sign out')), sees('Sign in'));
  await expectBrowsed(url, { steps }, { consoleErrors: 'record' });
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
    await expectBrowsed(url, { [key]: [...steps, count('.green:not(.unsure *)', 0)] }, { consoleErrors: 'record' });
  }
});
