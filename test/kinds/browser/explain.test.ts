import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { soon } from './cases.ts';
import { browserTest, open, runTests, sees } from './run.ts';
import { reply, serve } from './site.ts';

const KEY = 'kq7Zx9Kp-2Lm4Vb8n-Tt5Rr3';
const site = await serve({
  '/broken': `<div id=app></div><script src=/app.js></script><script>console.warn('careful'); start()</script>`,
  '/noisy': `<p>Orders</p><script>for (let n = 0; n < 300; n++) console.log('chat '.repeat(40));
    for (let n = 1; n <= 5; n++) console.error('fault ' + n)</script>`,
  '/down': reply(500, '<h1>The database is locked</h1>'),
  '/long': `<p>Traceback: ${'frame '.repeat(100)}</p>`,
  '/form': `<style>${'p { color: red }'.repeat(9000)}</style><script>const unread = 1</script>
    <h1>Profile</h1><label>Email <input value=ann@example.com></label><p data-testid=total>3</p>
    <button id=save-all>Save changes</button><button hidden>Save draft</button><button>Save ${'all '.repeat(30)}</button>
    <table><tr><td>Nickname <input value=annie></table>
    <img alt=Logo src="data:image/png;base64,${'A'.repeat(900)}"><svg><path d="${'M0 0 '.repeat(200)}"/></svg>`,
  '/secrets': `<table><tr><td>Old <input type=password value='own "pass"  word'></table>
    <label><input type=checkbox> Use <input type=password value=z9></label><input id=short maxlength=12>
    <button><p>${KEY.slice(0, 9)}</p><p>${KEY.slice(9)}</p></button>
    <ul><li>${KEY.slice(0, 13)}<li>${KEY.slice(13)}</ul><button>Sign in</button><button>&#xf002;</button>`,
});

const click = (element) => ({ action: 'click', element, ...soon });
const misses = {
  role: [{ role: 'button', name: 'Save chnages' }, 'nearest: { role: button, name: Save changes }'],
  otherRole: [{ role: 'link', name: 'Save changes' }, 'nearest: { role: button, name: Save changes }'],
  label: [{ label: 'E-mail' }, 'nearest: { label: Email }'],
  testId: [{ testId: 'totals' }, 'nearest: { testId: total }'],
  selector: ['#saveAll', 'nearest: { css: "#save-all" }, { role: button, name: Save changes }'],
  within: [{ text: '3', within: { testId: 'totl' } }, 'to look within; nearest: { testId: total }'],
  value: [{ role: 'cell', name: 'Nickname anna' }, 'nearest: { text: Nickname }'],
  far: [{ text: 'Invoices' }, 'the element was not found'],
};
const formats = ['junit', 'markdown', 'sarif', 'github', 'html'];
const run = await runTests(
  [
    browserTest('broken', [open('/broken'), click({ role: 'button', name: 'Save' })]),
    browserTest('noisy', [open('/noisy'), sees('Invoices', soon)]),
    browserTest('down', [open('/down')]),
    browserTest('long', [open('/long'), sees('Saved', { element: 'p', ...soon })]),
    browserTest('secrets', [
      open('/secrets'),
      { action: 'fill', element: '#short', value: '${app.OTHER}' },
      click({ role: 'button', name: 'Log in' }),
    ]),
    ...Object.entries(misses).map(([key, [element]]) => browserTest(key, [open('/form'), click(element)])),
  ],
  { app: { url: site.url, secrets: { KEY, OTHER: 'Wd4Hh6Jj-Gg1Ff0Dd-Ss2' } } },
  { args: formats.flatMap((format) => ['--report', `${format}=report.${format}`]) },
);

test.each(['terminal', ...formats])('the %s report names what went wrong on the page', (format) => {
  const text = format === 'terminal' ? run.stderr : readFileSync(join(run.cwd, `report.${format}`), 'utf8');
  expect(text).toContain(`failed request: GET ${site.url}/app.js → 404`);
  expect(text).toContain('console error: Uncaught ReferenceError: start is not defined');
  expect(text).toContain('text: The database is locked');
  expect(text).toContain('text: Traceback: frame frame');
});

test('only the first errors are listed, however much else was logged', () => {
  expect(run.stderr).toContain('console error: fault 3\n  and 2 more console errors');
  expect(run.stderr).not.toMatch(/careful|ERR_ABORTED|Failed to load resource/);
});

test.each(Object.entries(misses))('a locator that finds nothing offers what is near: %s', (key, [, ending]) => {
  expect(run.results[key].message.slice(-ending.length)).toBe(ending);
});

test('the markup has the body, and no styles, scripts or pictures', () => {
  const { html } = run.results.role.failure.page;
  expect(html).toContain('<img alt="Logo" src="data:…"><svg>…</svg></body>');
  expect(html).not.toMatch(/<style|<script/);
});

test('the ARIA snapshot has roles, names and values', () => {
  const { aria } = run.results.role.failure.page;
  expect(aria).toContain('- heading "Profile" [level=1]');
  expect(aria).toContain('- textbox "Email": "ann@example.com"');
});

test('neither the snapshot nor an offer holds a password or a part of a secret, and no offer is a mere icon', () => {
  const { message, failure } = run.results.secrets;
  expect(message).toMatch(/nearest: \{ role: button, name: Sign in \}$/);
  expect(failure.page.aria).toContain('- cell "Old [redacted]"');
  expect(failure.page.aria).not.toMatch(/pass|word|z9|Wd4H|kq7Z|2Lm4|Tt5R/);
});
