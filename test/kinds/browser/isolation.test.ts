import { describe } from 'vitest';
import { inPairs, shown } from './isolation-pairs.ts';
import { fillStorage, readStorage } from './isolation-site.ts';
import { open, sees } from './run.ts';

const click = (element, more = {}) => ({ action: 'click', element, ...more });
const afterLate = `await new Promise((resolve) => setTimeout(resolve, 600)); ${readStorage}`;
const sharedCount = `const { port } = new SharedWorker('/shared.js');
  return new Promise((resolve) => { port.onmessage = ({ data }) => resolve(data); })`;
const twice = (side, asked) => ({ first: side, second: side, finds: null, kept: true, asked });
const loads = (path) => `return (await load('${path.endsWith('.js') ? 'script' : 'img'}', '${path}')).type`;
/** The server gives the asset to the first test only. */
const seenToBreak = (path, firstSpec = {}, secondSpec = {}) => ({
  first: { script: loads(path), spec: firstSpec },
  second: { script: loads(path), spec: { failedRequests: 'record', ...secondSpec } },
  finds: 'error',
  kept: true,
});
const surroundings = `return [innerWidth, navigator.language, matchMedia('(prefers-color-scheme: dark)').matches]`;
const form = '<input><div style="height: 3000px"><button style="width: 100%; height: 600px">Go</button></div>';
const auth = { type: 'bearer', token: 'a-made-up-token' };
const signIn = [open('/set'), open('/sign-in'), { action: 'waitFor', element: 'output' }];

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
      if (!sessionStorage.back) await new Promise(() => { sessionStorage.back = location = OTHER + '/set-and-go?' + location.href; })`,
    second: `return JSON.parse(await frame(OTHER + '/read')).concat(await text('/cookies') || [])`,
    kept: true,
  },
  'the storage of another origin': {
    first: { script: '', markup: '<a href=/to-other>Go</a>', steps: [click('a'), sees('null')] },
    second: { script: '', markup: '<a href=/to-other?read>Go</a>', steps: [click('a'), sees('[]')] },
    finds: null,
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
  'a shared worker': { first: sharedCount, second: sharedCount, finds: 1, kept: false },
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
  'a key that an optional step held down': {
    first: { steps: [{ action: 'press', key: 'Shift+Nothing', optional: true }] },
    second: {
      script: `document.body.append('Press'); return new Promise((resolve) => { onkeydown = (key) => resolve(key.shiftKey); })`,
      before: [sees('Press'), { action: 'press', key: 'a' }],
    },
    finds: false,
  },
  'blocked writes': {
    first: { spec: { blockWrites: true } },
    second: `return text('/cookies', { method: 'POST' })`,
    finds: '',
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
  'a cached answer': twice(`await text('/fresh')`, { '/fresh': 2 }),
  'an ETag': twice(`await text('/etag')`, { '/etag': 2 }),
  'a date of change': twice(`await text('/modified')`, { '/modified': 2 }),
  'a stale answer': twice(`await text('/stale', { cache: 'force-cache' })`, { '/stale': 2 }),
  'a cached document': twice({ script: '', steps: [open('/document')] }, { '/document': 2 }),
  'a permanent redirect': twice({ script: '', steps: [open('/moved')] }, { '/moved': 2 }),
  'a preflight': twice(`await text(OTHER + '/preflight', { headers: { 'x-own': '1' } })`, { '/preflight': 4 }),
  'the cache, but for the scripts that anyone gets': {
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
  'a picture that is opened as a page': {
    first: loads('/opened.svg'),
    second: { script: '', steps: [open('/opened.svg', { status: 500 })] },
    finds: null,
    kept: true,
  },
  'a script whose response a step expects': {
    first: loads('/unchanged.js'),
    second: {
      script: loads('/unchanged.js'),
      steps: [{ action: 'expectResponse', path: '/unchanged.*', status: 200 }],
    },
    finds: 'load',
    kept: true,
  },
  'a script that the server wants to be asked about': seenToBreak('/no-cache.js'),
  'a script whose lifetime the browser would guess': seenToBreak('/dated.js'),
  'a script that may be used when it is stale': seenToBreak('/stale.js'),
  'a cached error': twice(`await load('script', '/missing.js')`, { '/missing.js': 2 }),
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
  'the assets of another target on the same origin': seenToBreak('/tenant.js', {}, { target: 'twin' }),
  "a target's credentials": {
    first: `if (!(await text('/authorization'))) throw 'none'; await load('img', '/unmarked.svg')`,
    second: {
      script: `return [await text('/authorization'), (await load('img', '/unmarked.svg')).type]`,
      spec: { anonymous: true },
    },
    finds: ['', 'error'],
    kept: true,
  },
};

describe('nothing is left of', () => inPairs(cases));
describe('after a sign-in, nothing is left of', () =>
  inPairs(
    {
      'its state': { first: `if (!localStorage.left) throw 'none'`, second: { spec: { anonymous: true } }, kept: true },
      "an anonymous visitor's assets": seenToBreak('/visitor.js', { anonymous: true }),
      "a member's assets": seenToBreak('/member.js', {}, { anonymous: true }),
      'signing out': { first: 'localStorage.clear()', second: 'return localStorage.left', finds: 'left', kept: true },
    },
    { signIn },
  ));
describe('behind the relay, the next test has not opened', () =>
  inPairs(
    {
      'the target of the last': {
        first: { spec: { target: 'other' } },
        second: `return text(OTHER + '/authorization')`,
        finds: '',
      },
    },
    { auth },
  ));
describe('behind the relay, nothing is left of', () => inPairs(relayedCases, { auth }));
