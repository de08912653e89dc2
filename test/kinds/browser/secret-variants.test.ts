import { expect, test } from 'vitest';
import { browserTest, open, runTests, sees } from './run.ts';
import { reply, serve } from './site.ts';

const secrets = { A: 'correct horse battery', B: 'WQXZJKV MMWWM QQZZXXJ' };
const words = (secret, before, after = '') =>
  secret
    .split(' ')
    .map((word) => before + word + after)
    .join('');
const disguises = {
  'no-break': (secret) => secret.replaceAll(' ', '&nbsp;'),
  'other-spaces': (secret) => secret.replace(' ', '\u2009').replace(' ', '\u3000\n'),
  'zero-width': (secret) => [...secret].join('\u200d').replace('\u200d', '\ufeff').replace('\u200d', '\u200b'),
  dots: (secret) => secret.replaceAll(' ', '·\u200c'),
  spans: (secret) => [...secret].map((letter) => `<span>${letter.replace(' ', '&nbsp;')}</span>`).join(''),
  gaps: (secret) => words(secret, '<span style="margin: 4px">', '</span>'),
  lines: (secret) => words(secret, '<div>', '</div>'),
  breaks: (secret) => secret.replaceAll(' ', '<br>'),
  field: (secret) => `<input value="${secret.replaceAll(' ', '&nbsp;')}">`,
  hidden: (secret) => `<p hidden>${words(secret, '<i>', '&nbsp;</i>')}</p>`,
};

const routes = {};
const tests = Object.entries(disguises).flatMap(([name, disguise]) =>
  Object.entries(secrets).map(([key, secret]) => {
    routes[`/${name}/${key}`] = reply(
      200,
      `<h1>Editor</h1><main style="font: 16px/20px monospace">Is ${disguise(secret)}</main>`,
    );
    return browserTest(`${name}.${key}`, [
      open(`/${name}/${key}`),
      { action: 'readText', element: 'main', as: 'shown' },
      sees('Never', { element: 'main', timeoutMs: 1 }),
    ]);
  }),
);
const run = await runTests(tests, { app: { url: (await serve(routes)).url, secrets } });

test.each(Object.keys(disguises))('a secret is hidden in its disguise: %s', (name) => {
  const [a, b] = [run.results[`${name}.A`], run.results[`${name}.B`]];
  expect(a.evidence[0].sha256).toBe(b.evidence[0].sha256);
  expect(a.failure.page.text).toContain('Editor');
  expect(a.failure.page.html).toContain('<h1>Editor</h1>');
  const letters = JSON.stringify(a).replace(/<[^>]*>|[^a-z]/g, '');
  for (const word of secrets.A.split(' ')) expect(letters).not.toContain(word);
});

test('a screenshot masks what only its form or its name gives away, and nothing else', async () => {
  const jwt = (letter) => [`eyJ${letter.repeat(10)}`, `eyJ${letter.repeat(10)}`, letter.repeat(20)];
  const pages = {
    whole: (letter) => jwt(letter).join('.'),
    coloured: (letter) => `<b>${jwt(letter).join('</b>.<b>')}</b>`,
    field: (letter) => `<input size=60 value="${jwt(letter).join('.')}">`,
    named: (letter) => `{"access_key": "${letter.repeat(12)}"}`,
    beside: (letter) => `<p>${jwt('A').join('.')}</p><p>${letter}</p>`,
  };
  const page = (name, letter) => reply(200, `<main style="font: 16px/20px monospace">${pages[name](letter)}</main>`);
  const shown = Object.keys(pages).flatMap((name) => ['A', 'B'].map((letter) => [name, letter]));
  const site = await serve(Object.fromEntries(shown.map((each) => [`/${each.join('.')}`, page(...each)])));
  const { results } = await runTests(
    shown.map((each) =>
      browserTest(each.join('.'), [open(`/${each.join('.')}`), { action: 'screenshot', name: 'it' }]),
    ),
    { app: { url: site.url } },
  );
  const picture = (key) => results[key].evidence[0].sha256;
  expect(Object.keys(pages).filter((name) => picture(`${name}.A`) !== picture(`${name}.B`))).toEqual(['beside']);
});

test('what is read from an editor that has reformatted a secret is a secret too', async () => {
  const editor = `<h1>Editor</h1><p contenteditable oninput="this.textContent = this.textContent.replaceAll('r', 'r/')">…`;
  const steps = [
    open('/'),
    { action: 'fill', element: 'p', value: '${app.A}' },
    { action: 'readText', element: 'p', as: 'typed' },
    { action: 'readText', element: 'h1', as: 'title' },
  ];
  const { results } = await runTests([browserTest('a', steps)], {
    app: { url: (await serve({ '/': editor })).url, secrets },
  });
  expect(results.a.subject.captured).toEqual({ typed: '[redacted]', title: 'Editor' });
});
