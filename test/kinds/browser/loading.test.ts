import { describe, expect } from 'vitest';
import { cases, soon } from './cases.ts';
import { open } from './run.ts';
import { after, redirect, reply, serve } from './site.ts';

const stranger = await serve({ '/': 'Not a target' });
const routes = {
  '/broken': reply(500, '<nav>Menu</nav>Oops'),
  '/empty-404': reply(404),
  '/refused': reply(401, 'Wrong password'),
  '/to-broken': redirect('/broken'),
  '/reset': (request) => request.socket.destroy(),
  '/silent': () => {},
  '/slow': after(400, reply(200, '<p class=error>Failed')),
  '/streamed': (_, response) => {
    response.writeHead(200, { 'content-type': 'text/html' }).write(`<p>${'start '.repeat(500)}`);
    setTimeout(() => response.end('<p class=error>Failed'), 400);
  },
  '/file': reply(200, 'a,b', { 'content-disposition': 'attachment' }),
  '/inner': `<button onclick="this.textContent = 'Done'">Pay</button>`,
  '/denied': reply(200, 'Inner', { 'x-frame-options': 'deny' }),
};
const follow = { action: 'click', element: 'a' };
const link = (path) => `<a href=${path}>Go</a>`;
const noError = { action: 'expectHidden', element: '.error' };

describe('open', () => {
  const { passes, fails, errs } = cases(routes);

  fails('fails on an error status', null, [open('/to-broken')], '/broken answered 500');
  fails('also with no body', null, [open('/empty-404')], 'answered 404');
  fails('fails on another status than it names', null, [open('/inner', { status: 404 })], 'answered 200, not 404');
  passes('takes a status that it names, also on a reload', null, {
    consoleErrors: 'fail',
    steps: [open('/broken', { status: 500 }), { action: 'reload' }, noError, open('/empty-404', { status: 404 })],
  });
  fails('blames a 401 on credentials', null, [open('/refused')], ({ failure }) => {
    expect(failure.classification).toBe('auth-or-test-data-failure');
  });
  errs('blames a broken connection on the environment', null, [open('/reset')], ({ message, failure }) => {
    expect(message).toMatch(/\/reset could not be loaded: net::ERR_/);
    expect(failure.classification).toBe('environment-failure');
  });
  errs('gives up on silence', null, [open('/silent', soon)], 'did not answer');
  errs('refuses a download', null, [open('/file')], 'is a download');
  errs('waits for what is ready', null, [open('/inner', { ready: '#app', timeoutMs: 3000 })], 'waiting for #app');
  passes('may be optional', null, [open('/reset', { optional: true }), open('/inner', { waitUntil: 'networkidle' })]);
  fails(
    'does not excuse the page that it missed',
    null,
    [open('/gone', { optional: true }), { ...noError, ...soon }],
    '404',
  );
  errs('must come first', null, [noError], 'no page is open');
  errs(
    'leaves nothing to judge when it missed',
    null,
    [open('/reset', { optional: true }), { ...noError, ...soon }],
    'could not be loaded',
  );
  errs(
    'goes to no other origin by a captured URL',
    `<p>${stranger.url}/`,
    [
      { action: 'readText', element: 'p', as: 'url' },
      { action: 'open', url: '${captured.url}' },
    ],
    stranger.url,
  );
});

describe('where an action leads', () => {
  const { passes, fails, errs } = cases(routes);

  fails('a 5xx page fails', link('/broken'), [follow, { action: 'expectText', text: 'Menu' }], 'answered 500');
  errs('a dead connection is an error', link('/reset'), [follow, noError], 'could not be loaded');
  fails(
    'a 4xx page fails unless it is read',
    link('/gone'),
    [follow, noError, { action: 'expectUrl', contains: '/gone' }],
    'answered 404, and no step expects anything on that page',
  );
  fails('also when another is opened next', link('/gone'), [follow, open('/inner')], 'answered 404');
  passes('a refused form can be read', link('/refused'), [follow, noError, { action: 'expectText', text: 'Wrong' }]);
  passes('a download leaves the page', link('/file'), [follow, { action: 'expectText', text: 'Go' }]);
  fails(
    'a last key press is followed',
    '<form action=/broken><input autofocus></form>',
    [
      { action: 'fill', element: 'input', value: 'a' },
      { action: 'press', key: 'Enter' },
    ],
    'answered 500',
  );

  const stays = { ...noError, timeoutMs: 3000 };
  fails(
    'absence waits for a navigation',
    `<button onclick="setTimeout(() => location = '/slow')">Go</button>`,
    [{ action: 'click', element: 'button' }, stays],
    'the element is visible',
  );
  fails('and for the whole document', link('/streamed'), [follow, stays], 'the element is visible');
  fails(
    'and for a request',
    `<button onclick="fetch('/slow').then((r) => r.text()).then((html) => document.body.innerHTML = html)">Go</button>`,
    [{ action: 'click', element: 'button' }, stays],
    'the element is visible',
  );
  passes('but not for a long poll', `<script>fetch('/silent')</script>`, [noError]);
});

describe('frames', () => {
  const { passes, errs } = cases(routes);
  const frame = 'iframe';

  passes(
    'steps work inside one, also one that comes late',
    `<script>setTimeout(() => document.body.innerHTML = '<iframe src=/inner></iframe>', 100)</script><body>`,
    [
      { action: 'click', frame, element: 'button' },
      { action: 'expectText', frame, text: 'Done' },
      { action: 'expectUrl', frame, contains: '/inner' },
      { action: 'expectHidden', element: 'button' },
    ],
  );
  passes('srcdoc is a document too', '<iframe srcdoc="<p>Inline"></iframe>', [
    { action: 'expectText', frame, text: 'Inline' },
  ]);
  const hidden = { ...noError, frame, ...soon };
  errs('hidden in a missing one', '<p>', [hidden], 'the frame was not found');
  errs(
    'none in a missing one',
    '<p>',
    [{ action: 'expectCount', frame, element: 'p', count: 0, ...soon }],
    'not found',
  );
  errs('in a hidden one', '<iframe hidden src=/inner></iframe>', [hidden], 'the frame is hidden');
  errs('in what is no frame', '<p>a', [{ ...hidden, frame: 'p' }], 'no iframe');
  errs('in one that answered 404', '<iframe src=/gone></iframe>', [hidden], 'answered 404');
  errs('in one that is blocked', '<iframe src=/denied></iframe>', [hidden], 'could not be loaded');
  errs(
    'in one that is yet to load',
    '<iframe loading=lazy src=/inner style="margin-top: 50000px"></iframe>',
    [hidden],
    'not loaded',
  );
});

describe('console errors', () => {
  const { passes, fails } = cases(routes);
  const noisy = `<img src=/lost.png><script>console.warn('meh'); console.error('bad', 1); null.x</script>`;
  const under = (consoleErrors, ...steps) => ({ consoleErrors, steps });

  passes('are recorded', noisy, [], ({ subject }) => {
    expect(subject.consoleErrors.sort()).toEqual([
      expect.stringMatching(/^Failed to load resource.*404.*lost\.png$/),
      expect.stringMatching(/^Uncaught TypeError: Cannot read/),
      'bad 1',
    ]);
  });
  passes('or ignored', noisy, under('ignore'), ({ subject }) => expect(subject.consoleErrors).toEqual([]));
  fails('or fail', noisy, under('fail'), 'the console has 3 errors');
  fails(
    'also when they follow the last step',
    `<button onclick="fetch('/slow').then(() => setTimeout(() => Promise.reject(new Error('late')), 50))">Go</button>`,
    under('fail', { action: 'click', element: 'button' }),
    'Uncaught Error: late',
  );
  passes('an icon is none', '<link rel=icon href=/icon.png><p>a', under('fail'));
});
