/** Results documents made by hand. Nothing here depends on vitest. */

import { randomUUID } from 'node:crypto';
import { summarize } from '../../manifest-schema/summary.ts';
import { defaultPolicy } from '../../runner/health/situation.ts';

const epoch = Date.parse('2024-01-01T00:00:00Z');

/** A run that ended `at` seconds into 2024. Each test is a verdict, or fields of its result, under its key. */
export function runOf(tests, { at = 0, ...fields } = {}) {
  const time = new Date(epoch + 1000 * at).toISOString();
  const results = Object.entries(tests).map(([key, given]) => ({
    ...{ key, requirement: 'R', name: key, kind: 'http', durationMs: 5, finishedAt: time, specHash: 'spec' },
    ...(typeof given === 'string' ? { verdict: given } : given),
  }));
  return {
    ...{ format: 'verdict-results', version: 1, runId: randomUUID(), project: 'sample', environment: 'test' },
    ...{ manifestHash: 'hash', trigger: 'manual', startedAt: time, finishedAt: time },
    status: results.some((result) => result.interrupted) ? 'incomplete' : 'completed',
    ...summarize(results),
    results,
    ...fields,
  };
}

export const scope = { project: 'sample', environment: 'test' };
export const cutShort = { verdict: 'error', interrupted: true };

/** What a store is told of a manifest. Each test is `true` for enabled, `false` for disabled, or its spec's hash. */
export const manifestOf = (tests) => ({
  ...scope,
  hash: JSON.stringify(tests),
  alerts: defaultPolicy,
  requirements: { R: { title: 'A requirement' } },
  tests: Object.entries(tests).map(([key, given]) => ({
    ...{ key, requirement: 'R', name: key, kind: 'http' },
    specHash: typeof given === 'string' ? given : 'spec',
    enabled: given !== false,
  })),
});

export const manyTests = (count, verdict = 'passed') =>
  Object.fromEntries(Array.from({ length: count }, (_, index) => [`test.${index}`, verdict]));
