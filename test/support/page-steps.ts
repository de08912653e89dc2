/** Verdict's own browser tests, in short, for testing its pages. */
import { expect } from 'vitest';
import { runTests, testOf } from './verdict.ts';

export const sees = (text, element) => ({ action: 'expectText', text, element });
export const absent = (element) => ({ action: 'expectHidden', element });
export const count = (element, count) => ({ action: 'expectCount', element, count });
export const click = (element) => ({ action: 'click', element });
export const fill = (label, value) => ({ action: 'fill', element: { label }, value });

/** Runs each list of steps as a test, which must pass. A console error, such as a breach of the page's policy, fails it. */
export async function expectBrowsed(url, stepsByKey, spec = {}) {
  const tests = Object.entries(stepsByKey).map(([key, steps]) =>
    testOf(key, 'browser', {
      consoleErrors: 'fail',
      ...spec,
      steps: steps.map((step) => ({ timeoutMs: 40_000, ...step })),
    }),
  );
  const { document } = await runTests(tests, { app: { type: 'http', url } });
  expect(document.results.map(({ key, verdict, message }) => `${key} ${message ?? verdict}`)).toEqual(
    tests.map(({ key }) => `${key} passed`),
  );
}
