/** In each case one test dirties a page, and the next looks for what is left. They run one at a time. */
import { beforeAll, describe, expect, test } from 'vitest';
import { fillStorage, readStorage, routes, running } from './isolation-site.ts';
import { browserTest, open, runTests } from './run.ts';
import { reply, serve } from './site.ts';

const shown = { action: 'readText', element: 'output', as: 'answer' };
const click = (element, more = {}) => ({ action: 'click', element, ...more });
const afterLate = `await new Promise((resolve) => setTimeout(resolve, 600)); ${readStorage}`;
const sharedCount = `const { port } = new SharedWorker('/shared.js');
  return new Promise((resolve) => { port.onmessage = ({ data }) => resolve(data); })`;
const answers = `for (const path of ['/fresh', '/etag', '/modified', '/moved']) await text(path);
  await text(OTHER + '/preflight', { headers: { 'x-own': '1' } })`;
const surroundings = `return [innerWidth, navigator.language, matchMedia('(prefers-color-scheme: dark)').matches]`;
const form = '<input><div style="height: 3000px"><button style="width: 100%; height: 600px">Go</button></div>';
const signIn = [open('/set'), open('/fill'), { action: 'waitFor', element: 'output' }];

/**
 * A side is a page's script, or `{ script, markup, steps, spec }`. `kept` says whether the second test gets the page of
 * the first, and is left out where either is right. `finds` is what the second one's script returns.
 */
const cases = {
  'cookies and every kind of storage': { first: `await text('/set'); ${fillStorage}`, kept: true },
  'storage that is written while the page is left': {
    first: `for (const name of ['beforeunload', 'pagehide', 'visibilitychange', 'unload'])
      addEventListener(name, () => { localStorage.left = sessionStorage.left = window.name = document.cookie = 'left=1'; });
      setInterval(() => { localStorage.timer = sessionStorage.timer = document.cookie = 'timer=1'; })`,
    kept: true,
  },
  'a page that asks to stay': {
    first: {
      script: `onbeforeunload = navigation.onnavigate = (event) => event.preventDefault(); ${fillStorage}`,
      markup: form,
      steps: [click('button')],
    },
  },
  'beacons that are sent while the page is left': {
    first: `onpagehide = () => {
      navigator.sendBeacon('/set-late'); fetch('/set-late', { keepalive: true }); new Image().src = '/set-late';
    }`,
    second: afterLate,
  },
  'a request that waits for the page to be left': { first: `fetchLater('/set-late')`, second: afterLate },
  'an answer that is still to come': {
    first: { script: `navigator.sendBeacon('/set-late')`, spec: { failedRequests: 'record' } },
    second: afterLate,
    kept: false,
  },
  'a beacon of an earlier document': {
    first: {
      script: `onpagehide = () => navigator.sendBeacon('/set-late')`,
      steps: [open('/cookies')],
      spec: { failedRequests: 'record' },
    },
    second: afterLate,
  },
  'the cookie of a redirect through another origin': {
    first: `await fetch(OTHER + '/set-and-go?' + origin + '/cookies', { mode: 'no-cors', credentials: 'include' });
      if (!location.search) { location = OTHER + '/set-and-go?' + location.href + '?back'; await new Promise(() => {}); }`,
    second: { spec: { target: 'other' } },
    kept: true,
  },
  'the storage of another origin': {
    first: { steps: [open('/fill', { target: 'other' }), shown, open('/read', { target: 'app' }), shown] },
    second: { spec: { target: 'other' } },
    kept: false,
  },
  'the partitioned storage of a frame': {
    first: `await frame(OTHER + '/fill')`,
    second: `return JSON.parse(await frame(OTHER + '/read'))`,
    kept: false,
  },
  'a frame of the same origin': { first: `await frame('/fill')`, kept: true },
  'a pop-up': {
    first: { markup: '<a href=/fill target=_blank>Go</a>', steps: [click('a', { popup: true }), shown] },
    kept: false,
  },
  'a download': {
    first: { markup: '<a href=/file>Go</a>', steps: [{ action: 'download', element: 'a', as: 'file' }] },
    kept: false,
  },
  'a service worker': {
    first: `await navigator.serviceWorker.register('/service.js', { scope: '/' }); await navigator.serviceWorker.ready`,
    kept: false,
  },
  'a shared worker': { first: sharedCount, second: sharedCount, finds: 1 },
  'a worker that goes on writing': {
    first: `await new Promise((resolve) => { new Worker('/writer.js').onmessage = resolve; })`,
  },
  'history and the referrer': {
    first: `for (const step of 'abc') history.pushState(step, '', '#' + step)`,
    second: 'return [history.length, history.state, document.referrer, navigation.entries().length, opener]',
    finds: [2, null, '', 1, null],
    kept: true,
  },
  permissions: {
    first: 'await Notification.requestPermission(); await navigator.storage.persist()',
    second: `return [(await navigator.permissions.query({ name: 'notifications' })).state, await navigator.storage.persisted()]`,
    finds: ['prompt', false],
  },
  'the pointer, keys, focus, scrolling and fields': {
    first: {
      markup: form,
      script: 'scrollTo(0, 20)',
      steps: [{ action: 'fill', element: 'input', value: 'left' }, click('button', { modifiers: ['Shift'] })],
    },
    second: {
      markup: form,
      script: `await new Promise((resolve) => setTimeout(resolve, 200));
        const state = [document.querySelector('button:hover'), document.activeElement.localName, scrollY];
        const field = document.querySelector('input');
        document.body.append('Press');
        return [...state, field.value, await new Promise((resolve) => { onkeydown = (key) => resolve(key.shiftKey); })]`,
      before: [
        { action: 'expectText', text: 'Press' },
        { action: 'press', key: 'a' },
      ],
    },
    finds: [null, 'body', 0, '', false],
    kept: true,
  },
  emulation: {
    first: { spec: { viewport: { width: 400, height: 400 }, locale: 'de-DE', colorScheme: 'dark' } },
    second: { script: surroundings, spec: { locale: 'en-GB' } },
    finds: [1280, 'en-GB', false],
  },
  mocks: {
    first: {
      script: `await text('/cookies'); await load('script', '/mocked.js')`,
      spec: { mocks: ['/cookies', '/mocked.js'].map((path) => ({ path, body: 'window.from = "a mock"' })) },
    },
    second: `await load('script', '/mocked.js'); return [window.from, await text('/cookies')]`,
    finds: ['the server', ''],
    kept: true,
  },
  'a password that a server asked for': {
    first: `const request = new XMLHttpRequest(); request.open('GET', '/basic/in', true, 'ann', 'password');
      request.send(); await done(request); if (!(await text('/basic/who'))) throw 'not remembered'`,
    second: `return text('/basic/who')`,
    finds: '',
    kept: false,
  },
  'cached answers, redirects and preflights': {
    first: { script: answers, steps: [open('/document')] },
    second: { script: answers, steps: [open('/document')] },
    finds: null,
    kept: true,
    asked: { '/fresh': 2, '/etag': 2, '/modified': 2, '/moved': 2, '/document': 2, '/preflight': 4 },
  },
  'scripts, but for those that anyone gets': {
    first: `await load('script', '/plain.js'); await text('/set'); await load('script', '/public.js')`,
    second: `await load('script', '/plain.js'); await load('script', '/public.js')`,
    finds: null,
    kept: true,
    asked: { '/plain.js': 1, '/public.js': 1 },
  },
  'a script that is read as data': {
    first: `await load('script', '/fetched.js')`,
    second: `await text('/fetched.js')`,
    finds: null,
    kept: true,
    asked: { '/fetched.js': 2 },
  },
  'a cached error': {
    first: `await load('script', '/missing.js')`,
    second: `await load('script', '/missing.js')`,
    finds: null,
    asked: { '/missing.js': 2 },
  },
  'a script that sets a cookie': {
    first: `await load('script', '/tracker.js')`,
    second: `await load('script', '/tracker.js'); return document.cookie`,
    finds: 'tracker=1',
  },
  ...Object.fromEntries(
    ['private', 'varies', 'unmarked'].map((name) => {
      const script = `return (await load('img', '/${name}.svg')).type`;
      return [`a user's picture: ${name}`, { first: `await text('/set'); ${script}`, second: script, finds: 'error' }];
    }),
  ),
  'a sign-in': {
    first: { spec: { target: 'signed' } },
    second: { spec: { target: 'signed', anonymous: true } },
    kept: true,
  },
  'console lines and failed requests': {
    first: {
      script: `setInterval(() => { console.error('left'); throw new Error('left'); }, 5); await text('/broken')`,
      spec: { failedRequests: 'record' },
    },
    second: { spec: { consoleErrors: 'fail' } },
    kept: true,
  },
  'a failure': { first: { spec: { assertions: ['url equals another'] } }, verdict: 'failed', kept: false },
};

const relayedCases = {
  "a target's credentials": {
    first: `if (!(await text('/authorization'))) throw 'none'; await load('img', '/unmarked.svg')`,
    second: {
      script: `return [await text('/authorization'), (await load('img', '/unmarked.svg')).type]`,
      spec: { anonymous: true },
    },
    finds: ['', 'error'],
    kept: true,
  },
  'the targets that were opened': {
    first: { spec: { target: 'other' } },
    second: `return text(OTHER + '/authorization')`,
    finds: '',
  },
};

function inPairs(cases, settings = {}) {
  const tests = [];
  const state = {};
  const wasKept = {};
  const requests = () => state.sites.flatMap((site) => site.requests);

  beforeAll(async () => {
    const [app, signed] = [await serve(routes()), await serve(routes())];
    const other = await serve(routes(), { host: 'localhost' });
    state.sites = [app, signed, other];
    for (const [index, { first, second = {} }] of Object.values(cases).entries()) {
      for (const [side, given] of Object.entries({ first, second })) {
        const written = typeof given === 'string' ? { script: given } : given;
        const { script = side === 'first' ? '' : readStorage, markup, before = [], steps = [], spec } = written;
        const path = `/${side}.${index}`;
        const page = reply(200, `<!doctype html>${running(`const OTHER = '${other.url}'; ${script}`, markup)}`);
        for (const site of state.sites)
          site.routes[path] = (request, response) => {
            // Contexts share no connections, so one that has been used shows a page that was kept.
            wasKept[path] ??= request.socket.bytesWritten > 0;
            page(request, response);
          };
        tests.push(browserTest(path.slice(1), [open(path), ...before, shown, ...steps], spec));
      }
    }
    const targets = {
      app: { url: app.url, ...settings },
      other: { url: other.url, ...settings },
      signed: { url: signed.url, signIn },
    };
    state.results = (await runTests(tests, targets, { args: ['--concurrency', '1'] })).results;
  }, 240_000);

  for (const [index, [name, { finds = [], kept, asked = {}, verdict = 'passed' }]] of Object.entries(cases).entries())
    test(name, () => {
      const [first, second] = ['first', 'second'].map((side) => state.results[`${side}.${index}`]);
      expect([first.verdict, second.verdict], first.message ?? second.message).toEqual([verdict, 'passed']);
      expect(JSON.parse(second.subject.captured.answer)).toEqual(finds);
      if (kept !== undefined) expect(wasKept[`/second.${index}`], 'whether the page was kept').toBe(kept);
      for (const [path, count] of Object.entries(asked))
        expect(requests().filter((request) => request.path === path), path).toHaveLength(count);
    });
}

describe('nothing is left of', () => inPairs(cases));
describe('behind the relay, nothing is left of', () =>
  inPairs(relayedCases, { auth: { type: 'bearer', token: 'a-made-up-token' } }));
