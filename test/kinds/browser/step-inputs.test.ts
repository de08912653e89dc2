/** Steps that take something from outside themselves: files, secrets and a default timeout. */
import { beforeAll, expect, test } from 'vitest';
import { runTests as runProject } from '../../support/verdict.ts';
import { browserTest, open, runTests, sees } from './run.ts';
import { serve } from './site.ts';

const site = { url: '' };
beforeAll(async () => {
  const { url } = await serve({
    '/files': `<input id=a type=file multiple hidden><input id=off type=file disabled>
      <button onclick="a.click()">Choose</button><p id=out>Nothing</p>
      <script>a.onchange = async () => out.textContent =
        (await Promise.all([...a.files].map(async (f) => [f.name, f.type, await f.text()].join(' ')))).join(', ')</script>`,
    '/secret': `<input id=a oninput="this.value = this.value.replace('-', '')"><input id=password type=password>
      <button onclick="out.textContent = prompt('Key?')">Ask</button><p id=out>`,
  });
  site.url = url;
});

test('upload fills an input or a chooser', async () => {
  const upload = (element, file, more = {}) => [open('/files'), { action: 'upload', element, file, ...more }];
  const { verdicts, results } = await runTests(
    [
      browserTest('input', [
        ...upload('#a', ['data/a.txt', 'b.json']),
        sees('a.txt text/plain one, b.json application/json 2'),
      ]),
      browserTest('chooser', [...upload('button', 'b.json'), sees('b.json application/json 2')]),
      browserTest('neither', upload('#out', 'b.json', { timeoutMs: 1000 })),
      browserTest('disabled', upload('#off', 'b.json', { timeoutMs: 1000 })),
    ],
    { app: { url: site.url } },
    { files: { 'data/a.txt': 'one', 'b.json': '2' } },
  );
  expect(verdicts).toEqual({ input: 'passed', chooser: 'passed', neither: 'error', disabled: 'error' });
  expect(results.neither.message).toContain('opened no file chooser');
  expect(results.disabled.message).toContain('is disabled');
});

test('what is typed, read back or given to a prompt stays secret', async () => {
  const steps = [
    open('/secret'),
    { action: 'type', element: '#a', text: '${app.KEY}' },
    { action: 'readValue', element: '#a', as: 'reformatted' },
    { action: 'click', element: 'button', promptText: '${app.KEY}' },
    sees('${app.KEY}'),
    sees('Absent', { timeoutMs: 100 }),
  ];
  const signIn = [open('/secret'), { action: 'type', element: 'input >> nth=1', text: 'quince-meadow-77' }];
  const { output, results } = await runTests(
    [
      browserTest('typed', steps),
      browserTest('signed', [open('/secret'), sees('quince-meadow-77', { timeoutMs: 100 })]),
    ],
    { app: { url: site.url, signIn, secrets: { KEY: '${env.KEY}' } } },
    { env: { KEY: 'plum-orchard-41' } },
  );
  expect(results.typed.message).toContain('step 6');
  expect(results.signed.message).toContain('[redacted]');
  expect(output).not.toMatch(/orchard|meadow/);
});

test("a step's timeout is its own, the spec's, that of defaults, or the target's", async () => {
  const steps = (more = {}) => [open('/files'), { action: 'click', element: '#out', popup: true, ...more }];
  const targets = { app: { type: 'http', url: site.url, stepTimeoutMs: 1001 } };
  const tests = [
    browserTest('inherited', steps()),
    browserTest('spec', steps(), { stepTimeoutMs: 1003 }),
    browserTest('step', steps({ timeoutMs: 1004 }), { stepTimeoutMs: 1003 }),
  ];
  const timeouts = async (more) => {
    const { document } = await runProject(JSON.stringify({ project: 'sample', tests, ...more }), targets);
    return document.results.map(({ message }) => Number(/in (\d+) ms/.exec(message)?.[1]));
  };
  expect(await timeouts({})).toEqual([1001, 1003, 1004]);
  expect(await timeouts({ defaults: { stepTimeoutMs: 1002 } })).toEqual([1002, 1003, 1004]);
});
