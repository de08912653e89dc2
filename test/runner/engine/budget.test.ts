import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { parseResults } from '../../../manifest-schema/results.ts';
import { withinLimit } from '../../../runner/engine/budget.ts';
import { exitCode } from '../../../runner/health/exit-code.ts';
import { serve } from '../../support/servers.ts';
import { projectWith, testOf, verdict } from '../../support/verdict.ts';

test('a run records whole failures up to its budget, and then marks what it leaves out', async () => {
  const { url } = await serve((_, response) => response.end('lorem ipsum '.repeat(5000)));
  const assertions = [{ path: 'text', op: 'contains', value: 'dolor' }];
  const tests = Array.from({ length: 800 }, (_, at) =>
    testOf(`t${at}`, 'http', { target: 'api', path: '/', assertions }),
  );
  const cwd = projectWith(tests, { api: { type: 'http', url } });
  expect((await verdict(['run', '-o', 'results.json'], { cwd })).code).toBe(1);
  const text = readFileSync(join(cwd, 'results.json'), 'utf8');
  expect(text.length).toBeLessThan(40 * 2 ** 20);
  const document = parseResults(text);
  const [first, last] = [document.results[0], document.results.at(-1)];
  expect([first.shortened, first.subject.text.length > 20_000]).toEqual([undefined, true]);
  expect(last).toMatchObject({
    verdict: 'failed',
    shortened: true,
    subject: { status: 200, text: expect.stringContaining('[cut: ') },
  });

  for (const most of [5_000_000, 400_000]) {
    const fitted = JSON.stringify(withinLimit(document, most));
    expect(fitted.length).toBeLessThan(most);
    expect([parseResults(fitted).summary, exitCode(parseResults(fitted))]).toEqual([document.summary, 1]);
  }
});
