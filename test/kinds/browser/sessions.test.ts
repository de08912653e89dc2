import { describe, expect, test } from 'vitest';
import { browserTest, flowTest, open, runTests, sees } from './run.ts';
import { after, reply, serve } from './site.ts';

const outcomes = ({ results }) => Object.values(results).map(({ verdict, message }) => message ?? verdict);

test('targets whose sessions would mix each keep their own', async () => {
  const routes = {
    '/as': `<script>const who = location.search.slice(1); document.cookie = 'who=' + who;
      localStorage.who = sessionStorage.who = who; localStorage[who] = 1</script>`,
    '/me': ({ headers }, response) =>
      reply(
        200,
        `<p>[${headers.cookie ?? ''}|${headers['x-role'] ?? ''}|<script>
          document.write([localStorage.who, sessionStorage.who, localStorage.length].join('|'))</script>]`,
      )(null, response),
  };
  const [site, neighbour] = [await serve(routes), await serve(routes)];
  const as = (who) => [open(`/as?${who}`)];
  const visit = (target, text) => [open('/me', { target }), sees(text)];
  const [admin, viewer] = ['[who=admin|boss|admin|admin|2]', '[who=viewer||viewer|viewer|2]'];
  const step = (target, steps, more = {}) => ({ kind: 'browser', spec: { target, steps, ...more } });
  const change = open('/as?other', { target: 'admin' });
  const changed = '[who=other|boss|other|other|3]';
  const run = await runTests(
    [
      browserTest('back', [...visit('admin', admin), ...visit('viewer', viewer), ...visit('admin', admin)]),
      browserTest('guest', [...visit('admin', admin), ...visit('app', '[||||0]')]),
      browserTest('as-left', [change, ...visit('viewer', viewer), ...visit('admin', changed)]),
      browserTest('ports', [...visit('admin', admin), ...visit('next', '[who=next|'), ...visit('admin', admin)]),
      browserTest('shared', [...as('hand'), ...visit('plain', '[who=hand|')]),
      flowTest('flow', [
        step('admin', [change, open('/me')]),
        step('viewer', visit('viewer', viewer)),
        step('admin', [sees(changed)]),
        step('admin', visit('admin', '[|boss|||0]'), { anonymous: true }),
        step('admin', visit('admin', changed)),
      ]),
      flowTest('unopened', [step('admin', [open('/me')]), step('viewer', [sees('admin')])]),
    ],
    {
      app: { url: site.url },
      admin: { url: site.url, headers: { 'X-Role': 'boss' }, signIn: as('admin') },
      viewer: { url: site.url, signIn: as('viewer') },
      next: { url: neighbour.url, signIn: as('next') },
      plain: { url: neighbour.url },
    },
  );
  expect(outcomes(run)).toEqual([...Array(6).fill('passed'), expect.stringContaining('no page is open')]);
});

test('a page is still judged after the test has turned to another', async () => {
  const waiting = [];
  const site = await serve({
    '/throws': `<script>fetch('/late').then(() => { throw new Error('left behind'); })</script>`,
    '/asks': `<script>fetch('/broken')</script>`,
    '/late': (_, response) => waiting.push(response),
    '/broken': after(1000, reply(500)),
    '/': (request, response) => {
      for (const held of waiting.splice(0)) held.end();
      reply(200, 'Fine')(request, response);
    },
    '/other': 'Fine',
  });
  const run = await runTests(
    [
      browserTest('console', [open('/throws'), open('/', { target: 'twin' }), { action: 'sleep', ms: 500 }], {
        consoleErrors: 'fail',
      }),
      browserTest('request', [open('/asks'), open('/other', { target: 'twin' })]),
    ],
    { app: { url: site.url }, twin: { url: site.url } },
  );
  expect(outcomes(run)).toEqual([expect.stringContaining('left behind'), expect.stringContaining('answered 500')]);
});

test('back passes over the document in which a sign-in is restored', async () => {
  const site = await serve({ '/': 'Member<script>localStorage.who = 1</script>', '/.verdict-storage': 'Any path' });
  const guest = await serve({ '/': 'Guest' });
  const back = { action: 'back' };
  const run = await runTests(
    [
      browserTest('first', [open('/'), back]),
      browserTest('second', [open('/', { target: 'guest' }), open('/'), back, sees('Guest')]),
    ],
    { app: { url: site.url, signIn: [open('/')] }, guest: { url: guest.url } },
  );
  expect(outcomes(run)).toEqual([expect.stringContaining('no page to go back to'), 'passed']);
});

describe('a sign-in under --retries 2', async () => {
  const form = '<form method=post action=session><input type=password name=p><button>Go</button></form>';
  const scripted = `<input type=password><button onclick="fetch('ping', { method: 'POST' });
    fetch('session', { method: 'POST', body: document.querySelector('input').value })
      .then((answer) => answer.text()).then((text) => document.body.append(text))">Go</button>`;
  const noise = `<script>fetch('/broken')</script>`;
  const welcome = reply(200, 'Welcome');
  const reset = (request) => request.socket.end('HTTP/1.1 nonsense\r\nContent-Length: 1\r\nContent-Length: 2\r\n\r\n');
  /** The answers of the login page and of its form, in turn; then the verdict, and how often the page is asked for. */
  const stories = {
    'page-down': [[reply(503), reply(200, form)], [welcome], 'passed', 2],
    'form-down': [[reply(200, form)], [reply(503, 'Later'), welcome], 'passed', 2],
    'fetch-down': [[reply(200, scripted)], [reply(503), welcome], 'passed', 2],
    'fetch-cut': [[reply(200, scripted)], [reset, welcome], 'passed', 2],
    unchecked: [[reply(200, scripted)], [reply(503), welcome], 'passed', 2],
    'stays-down': [[reply(200, scripted)], [reply(503)], 'error', 3],
    refused: [[reply(200, scripted + noise)], [reply(401, 'Wrong')], 'error', 1],
    'asked-again': [[reply(200, form + noise)], [reply(200, form + noise)], 'error', 1],
    noisy: [[reply(200, form + noise)], [reply(200, `Welcome${noise}`)], 'passed', 1],
  };
  const site = await serve({ '/broken': reply(500) });
  const inTurn = (answers) => (request, response) =>
    (answers.length > 1 ? answers.shift() : answers[0])(request, response);
  const targets = {};
  for (const [name, [page, session]] of Object.entries(stories)) {
    Object.assign(site.routes, {
      [`/${name}/login`]: inTurn(page),
      [`/${name}/session`]: inTurn(session),
      [`/${name}/ping`]: 'ok',
      [`/${name}/home`]: 'Home',
    });
    const signIn = [
      open('/login'),
      { action: 'fill', element: 'input', value: 'pass-4f8a2c' },
      { action: 'click', element: 'button' },
      ...(name === 'unchecked' ? [] : [sees('Welcome', { timeoutMs: 1500 })]),
    ];
    targets[name] = { url: `${site.url}/${name}`, signIn };
  }
  const tests = Object.keys(stories).flatMap((target) =>
    ['a', 'b'].map((key) => browserTest(`${target}.${key}`, [open('/home')], { target })),
  );
  const { results } = await runTests(tests, targets, { args: ['--retries', '2'] });

  test.each(Object.keys(stories))('%s', (name) => {
    const [, , verdict, times] = stories[name];
    for (const result of [results[`${name}.a`], results[`${name}.b`]])
      expect(result.verdict, result.message).toBe(verdict);
    expect(site.to(`/${name}/login`)).toHaveLength(times);
  });

  test('an outage is named, and is not blamed on the credentials', () => {
    const { message, failure } = results['stays-down.a'];
    expect(message).toContain(`${site.url}/stays-down/session answered 503`);
    expect(failure.classification).toBe('environment-failure');
  });
});
