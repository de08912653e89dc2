import { describe, expect, test } from 'vitest';
import { browserTest, flowTest, open, runTests, sees } from './run.ts';
import { after, reply, serve } from './site.ts';

const password = 'correct horse 42';
const minted = {
  cookie: 'c00kie-7f3a9c1e',
  local: 'l0cal-5d2b8e4f',
  session: 'se55ion-9a1c7d',
  database: 'datab4se-3e6f0b',
};

const store = `new Promise((resolve) => {
  const request = indexedDB.open('app');
  request.onupgradeneeded = () => request.result.createObjectStore('auth');
  request.onsuccess = () => resolve(request.result.transaction('auth', 'readwrite').objectStore('auth'));
})`;

const application = (cookie, alsoStore = '') => ({
  '/login': `<input type=password><button>Sign in</button><script>
    document.querySelector('button').onclick = async () => {
      const answer = await fetch('/session?' + document.querySelector('input').value.length);
      if (!answer.ok) return document.body.append('Wrong password');
      localStorage.auth = JSON.stringify({ accessToken: '${minted.local}', theme: 'midnight' });
      sessionStorage.token = '${minted.session}';
      ${alsoStore}
      document.body.append('Welcome');
    }</script>`,
  '/session': after(100, (request, response) => {
    const isRight = request.url.endsWith(`?${password.length}`);
    reply(
      isRight ? 200 : 401,
      '',
      isRight && { 'set-cookie': `${cookie}=${minted.cookie}; HttpOnly` },
    )(request, response);
  }),
  '/me': (request, response) =>
    reply(
      200,
      `<p>cookies [${request.headers.cookie ?? ''}]</p><button onclick="localStorage.clear(); sessionStorage.clear()">Out</button>
       <script>
         document.body.append('local [' + (localStorage.auth ?? '') + '] session [' + (sessionStorage.token ?? '') + ']');
         if (location.search) ${store}.then((auth) => auth.get(1).onsuccess = (e) => document.body.append(e.target.result.token));
       </script>`,
    )(request, response),
  '/unbuilt': '<div id=app></div><script src=/missing.js></script>',
  '/missing.js': reply(404, ''),
  '/stopping': `<input type=password><button>Sign in</button><script>
    document.querySelector('button').onclick = async () => {
      await fetch('/accepted', { method: 'POST' });
      document.querySelector('input').remove();
      await fetch('/stopped').catch(() => document.body.append('Sorry'));
    }</script>`,
  '/accepted': reply(200, ''),
  '/stopped': (request) => request.socket.destroy(),
  '/dirty': `<script>document.cookie = 'dirt=1'; localStorage.auth = 'dirt'; sessionStorage.token = 'dirt'</script>`,
});

const signIn = (value) => [
  open('/login'),
  { action: 'fill', element: 'input', value },
  { action: 'click', element: 'button' },
];
const signedIn = [sees(`id=${minted.cookie}`), sees(minted.local), sees(minted.session)];
const signedOut = [sees('cookies []'), sees('local [] session []')];

const app = await serve(application('id'));
const admin = await serve(application('adminid', `(await ${store}).put({ token: '${minted.database}' }, 1);`), {
  host: 'localhost',
});
const browser = (steps, more = {}) => ({ kind: 'browser', spec: { steps, ...more } });
const run = await runTests(
  [
    browserTest('dirty', [open('/dirty')]),
    browserTest('first', [open('/me'), ...signedIn]),
    browserTest('anonymous', [open('/me'), ...signedOut], { anonymous: true }),
    browserTest('out', [open('/me'), { action: 'click', element: 'button' }, { action: 'reload' }, signedOut[1]]),
    browserTest('both', [
      open('/me'),
      { ...open('/me?database'), target: 'admin' },
      sees('adminid='),
      sees(minted.database),
      open('/me'),
      ...signedIn,
    ]),
    flowTest('flow', [
      browser([open('/me')]),
      browser(signedIn),
      browser([open('/me'), ...signedOut], { anonymous: true }),
      browser([open('/me'), ...signedIn]),
    ]),
    browserTest('shown', [
      { ...open('/me?database'), target: 'admin' },
      sees(minted.database),
      { ...sees('x!'), timeoutMs: 1 },
    ]),
    browserTest('refused', [open('/me')], { target: 'wrong' }),
    browserTest('refused-too', [open('/me')], { target: 'wrong' }),
    browserTest('unbuilt', [open('/me')], { target: 'unbuilt' }),
    browserTest('stopped', [open('/me')], { target: 'stopping' }),
    browserTest('needs-none', [open('/me')], { target: 'wrong', anonymous: true }),
  ],
  {
    // With no check at its end, the sign-in must still wait for its request.
    app: { url: app.url, secrets: { PASSWORD: password }, signIn: signIn('${app.PASSWORD}') },
    admin: { url: admin.url, signIn: [...signIn('x'.repeat(password.length)), sees('Welcome')] },
    unbuilt: {
      url: app.url,
      signIn: [open('/unbuilt'), { action: 'fill', element: 'input', value: 'x', timeoutMs: 300 }],
    },
    stopping: {
      url: app.url,
      signIn: [open('/stopping'), ...signIn(password).slice(1), sees('Sorry'), { ...sees('Welcome'), timeoutMs: 1 }],
    },
    wrong: { url: app.url, signIn: [...signIn('a-mistaken-one'), { ...sees('Welcome'), timeoutMs: 1500 }] },
  },
);

describe('signIn', () => {
  test.each(['dirty', 'first', 'anonymous', 'out', 'both', 'flow', 'needs-none'])('%s passes', (key) => {
    expect(run.results[key].verdict, run.results[key].message).toBe('passed');
  });

  test('runs once for each target', () => {
    expect([app.to('/session').length, admin.to('/session').length]).toEqual([2, 1]);
  });

  test('its failure is an error of each test that needs it, shown on its own page', () => {
    for (const { verdict, message, failure } of [run.results.refused, run.results['refused-too']]) {
      expect(verdict).toBe('error');
      expect(message).toContain('signing in to wrong failed at step 4, expectText "Welcome"');
      expect(failure.classification).toBe('auth-or-test-data-failure');
      expect(failure.page.text).toContain('Wrong password');
    }
  });

  test('a page that does not start is named, and the credentials are not blamed', () => {
    const { verdict, message, failure } = run.results.unbuilt;
    expect(verdict).toBe('error');
    expect(message).toMatch(/was not found; the page shows nothing, and .*missing\.js/);
    expect(failure.classification).toBe('environment-failure');
  });

  test('nor are they when the server stops after it has accepted them', () => {
    const { message, failure } = run.results.stopped;
    expect(message).toContain('/stopped got no answer');
    expect(failure.classification).toBe('environment-failure');
  });

  test('what it stored is secret, but for mere settings', () => {
    expect(run.results.shown.failure.page.text).toContain('midnight');
    for (const secret of [password, ...Object.values(minted)]) expect(run.output).not.toContain(secret);
  });
});
