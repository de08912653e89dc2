import { describe, expect, test } from 'vitest';
import { cases, soon } from './cases.ts';
import { browserTest, flowTest, open, runTests, sees } from './run.ts';
import { after, reply, serve } from './site.ts';

const stranger = await serve({ '/broken': reply(500), '/reset': (request) => request.socket.destroy() });
const routes = {
  '/broken': reply(500, 'Oops'),
  '/slow': after(600, reply(503)),
  '/wait': after(200, reply(200)),
  '/slower': after(2500, reply(503)),
  '/reset': (request) => request.socket.destroy(),
  '/silent': () => {},
  '/html': 'Not a script',
  '/favicon.ico': reply(500),
  '/icon.png': reply(500),
};
const click = { action: 'click', element: 'button' };
const button = (script) => `<button onclick="${script}">Save</button>`;

describe('a page that shows nothing', () => {
  const { passes, fails, errs } = cases(routes);
  const root = '<div id=root></div>';
  const threw = `${root}<script>null.x</script>`;
  const noError = { action: 'expectHidden', element: '.error', ...soon };
  const troubles = {
    'answered 404': `${root}<script src=/gone.js></script>`,
    'answered 500': `${root}<script src=${stranger.url}/broken></script>`,
    'could not be loaded': `${root}<script src=${stranger.url}/reset></script>`,
    'Uncaught TypeError': threw,
    'Failed to load module script': `${root}<script type=module src=/html></script>`,
    'render failed': `<p>Loading…</p><script>console.error('render failed')</script>`,
  };
  for (const [trouble, page] of Object.entries(troubles)) fails(`is broken: ${trouble}`, page, [noError], trouble);

  const nothing = 'the page shows nothing';
  const on = (action, more) => [{ action, element: '.error', ...soon, ...more }];
  fails('has no count', threw, on('expectCount', { count: 0 }), nothing);
  fails('no empty text', threw, [sees('', { element: '#root', exact: true, ...soon })], nothing);
  fails('no pattern that needs none', threw, [{ action: 'expectText', pattern: '^(?!.*error)', ...soon }], nothing);
  errs('nothing to count', threw, on('readCount', { as: 'n' }), nothing);
  errs('or to read', threw, on('readText', { element: '#root', as: 'n' }), nothing);
  for (const state of ['hidden', 'detached']) errs(`nothing ${state}`, threw, on('waitFor', { state }), nothing);
  fails('also after a click', button('this.remove(); null.x'), [click, noError], nothing);
  fails('also a frame', `Shop<iframe srcdoc="${threw}"></iframe>`, [{ ...noError, frame: 'iframe' }], 'shows nothing');

  for (const content of ['<h1>Orders</h1>', '<canvas></canvas>', '<input>'])
    passes(`is not one with ${content}`, `${content}${threw}<script src=/gone.js></script>`, [noError]);
  passes('may yet show something', `${threw}<script>setTimeout(() => root.append('Hi'), 300)</script>`, [
    { ...noError, timeoutMs: 5000 },
  ]);
  passes('does not taint the next', `<script>if (!location.search) null.x</script>`, [open('/html'), noError]);
});

describe('a 5xx from the target', () => {
  const { passes, fails } = cases(routes);
  const post = (path) => button(`fetch('${path}', { method: 'POST' })`);
  const named = ({ message }) => expect(message).toMatch(/the request POST http:\S+\/broken answered 500/);

  fails('fails the test, and is named', post('/broken'), [click], named);
  fails('also beside a miss', post('/broken'), [click, { action: 'waitForText', text: 'Done', ...soon }], named);
  fails('also in an optional step', post('/broken'), [click, sees('Done', { optional: true, ...soon })], named);
  fails('when a check has passed before it', button(`fetch('/slow')`), [click, sees('Save')], '/slow answered 503');
  fails(
    'at the end of a chain',
    `<script>fetch('/wait').then(() => fetch('/wait')).then(() => fetch('/slow'))</script>`,
    [],
    '/slow answered 503',
  );
  fails('when a write is slow', post('/slower'), [click], '/slower answered 503');
  fails('when another page is opened next', post('/slow'), [click, open('/html')], '/slow answered 503');
  fails('when the page asked by itself', `Hi<script>fetch('/slow')</script>`, [sees('Hi')], '/slow answered 503');
  for (const page of ['<img src=/broken>', '<link rel=stylesheet href=/broken>', '<iframe src=/broken></iframe>'])
    fails(`for ${page}`, page, [], '/broken answered 500');
  fails('for an image that a click asks for', button(`new Image().src = '/slow'`), [click], '/slow answered 503');

  passes('unless it is to be recorded', post('/broken'), { failedRequests: 'record', steps: [click] }, ({ subject }) =>
    expect(subject.consoleErrors).toEqual([expect.stringMatching(/500.*\/broken/)]),
  );
  fails('as does a connection that breaks', post('/reset'), [click], '/reset broke off');
  passes('but not one that the page gives up', button(`fetch('/silent', { signal: AbortSignal.timeout(50) })`), [
    click,
  ]);
  passes('nor that of a stream of events', button(`new EventSource('/reset')`), [click]);
  passes('is no 4xx', post('/gone'), [click]);
  passes("no stranger's", `<img src=${stranger.url}/broken>`, []);
  passes('no icon', '<link rel=icon href=/icon.png>Hi', [sees('Hi')]);
  passes('and no long poll', button(`fetch('/silent')`), [click]);
});

test('a captured list names no element, and so is not taken for hidden', async () => {
  const app = await serve({ '/': 'Order 3', '/ids': reply(200, '[3]', { 'content-type': 'application/json' }) });
  const hidden = { action: 'expectHidden', element: { text: 'Order ${captured.id}' } };
  const { results } = await runTests(
    [
      flowTest('list', [
        { kind: 'http', spec: { target: 'app', path: '/ids' }, capture: { id: 'body[*]' } },
        { kind: 'browser', spec: { steps: [open('/'), hidden] } },
      ]),
    ],
    { app: { url: app.url } },
  );
  expect(results.list).toMatchObject({ verdict: 'error', message: expect.stringContaining('is a list') });
});

test("every opened target's 5xx counts, and a flow's clean-up does not answer for it", async () => {
  const api = await serve({ '/': 'API', '/broken': reply(500) });
  const app = await serve({ '/': `App<img src=${api.url}/broken>`, '/own': '<img src=/broken>', ...routes });
  const step = (steps, more = {}) => ({ kind: 'browser', spec: { steps }, ...more });
  const { verdicts, results } = await runTests(
    [
      browserTest('unopened', [open('/')]),
      browserTest('opened', [open('/', { target: 'api' }), open('/')]),
      flowTest('flow', [step([open('/own')]), step([open('/html')], { always: true })]),
    ],
    { app: { url: app.url }, api: { url: api.url } },
  );
  expect(verdicts).toEqual({ unopened: 'passed', opened: 'failed', flow: 'failed' });
  expect(results.flow.steps.map(({ verdict }) => verdict)).toEqual(['failed', 'passed']);
});
