import { beforeAll, expect, test } from 'vitest';
import { browserTest, runTests } from './run.ts';
import { serve } from './site.ts';

/** For a step that is meant to run out of time. */
export const soon = { timeoutMs: 500 };

/**
 * Declares tests of one page each, which all share one run of the command. A case opens its page, if it has one, and
 * goes on with its steps or its spec. It expects a verdict, and a part of the message or a check of the result.
 */
export function cases(routes = {}) {
  const pages = { ...routes };
  const tests = [];
  const results = {};
  beforeAll(async () => {
    const site = await serve(pages);
    Object.assign(results, (await runTests(tests, { app: { url: site.url } })).results);
  });

  const expecting = (verdict) => (name, page, stepsOrSpec, check?) => {
    const key = String(tests.length);
    const spec = Array.isArray(stepsOrSpec) ? { steps: stepsOrSpec } : stepsOrSpec;
    const opening = page === null ? [] : [{ action: 'open', path: `/case/${key}` }];
    pages[`/case/${key}`] = page;
    tests.push(browserTest(key, [...opening, ...spec.steps], spec));
    test(name, () => {
      const result = results[key];
      expect(result.verdict, result.message).toBe(verdict);
      if (typeof check === 'string') expect(result.message).toContain(check);
      else check?.(result);
    });
  };
  return { passes: expecting('passed'), fails: expecting('failed'), errs: expecting('error') };
}
