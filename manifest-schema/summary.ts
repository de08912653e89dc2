import { plural } from '../runner/values/plain-text.ts';
import type { Health, Results, TestResult, Verdict } from './types.ts';
import { verdicts } from './vocabulary.ts';

export const isRed = (verdict: Verdict) => verdict === 'failed' || verdict === 'error';

/** Red if any verdict is, green if none is and one passed, and otherwise none. */
const healthOf = (counts: { passed: number; failed: number; error: number }): Health =>
  counts.failed + counts.error > 0 ? 'red' : counts.passed > 0 ? 'green' : 'none';

export function summarize(results: Pick<TestResult, 'verdict'>[]): Pick<Results, 'health' | 'summary'> {
  const summary = { total: results.length, passed: 0, failed: 0, error: 0, skipped: 0 };
  for (const { verdict } of results) summary[verdict]++;
  return { health: healthOf(summary), summary };
}

/** A skip that the environment did not intend, such as for an unset variable. */
export const isUnexpected = ({ verdict, unexpected }: TestResult) => verdict === 'skipped' && unexpected === true;

/** The options that bear on the exit code, if any is set. */
export function policyOf({ failOnSkip, failOnFlaky, allowSkips }: NonNullable<Results['policy']>): Results['policy'] {
  return failOnSkip || failOnFlaky || allowSkips
    ? { failOnSkip, failOnFlaky, allowSkips: allowSkips || undefined }
    : undefined;
}

export const countsText = (summary: Results['summary']) =>
  verdicts
    .filter((verdict) => summary[verdict] > 0)
    .map((verdict) => (verdict === 'error' ? plural(summary.error, 'error') : `${summary[verdict]} ${verdict}`))
    .join(', ');
