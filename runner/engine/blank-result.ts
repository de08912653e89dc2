import { hashOf } from '../../manifest-schema/hash.ts';
import type { Test, TestResult } from '../../manifest-schema/types.ts';
import { withSlashes } from '../files/paths.ts';

/** A test's result before it has run. */
export function blankResult(test: Test): TestResult {
  const { key, requirement, name, kind } = test;
  const result: TestResult = {
    key,
    requirement,
    name,
    kind,
    file: test.origin?.source?.file && withSlashes(test.origin.source.file),
    verdict: 'skipped',
    message: undefined,
    durationMs: 0,
    finishedAt: now(),
    specHash: hashOf(test),
    assertions: [],
    evidence: [],
  };
  if (test.enabled === false) result.disabled = true;
  if (test.tags?.length) result.tags = test.tags;
  if (test.required) result.required = true;
  return result;
}

let clock = { ms: 0, text: '' };
export function now(): string {
  const ms = Date.now();
  // Formatting a date costs more than much of a test, so it is done once a second.
  const second = ms - (ms % 1000);
  if (second !== clock.ms) clock = { ms: second, text: new Date(second).toISOString().slice(0, -4) };
  return `${clock.text}${String(ms % 1000).padStart(3, '0')}Z`;
}
