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
