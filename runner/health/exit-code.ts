import { isUnexpected } from '../../manifest-schema/summary.ts';
import type { Results } from '../../manifest-schema/types.ts';

export const exit = { green: 0, red: 1, invalid: 2, nothingRan: 3, incomplete: 4 } as const;

/** A gate's decision on one run, and the reason in a few words. */
export function decide({ status, reason, results, summary, policy, shard }: Results): { code: number; why: string } {
  if (status !== 'completed' || results.some((result) => result.interrupted)) {
    return { code: exit.incomplete, why: reason ?? 'the run is incomplete' };
  }
  if (summary.failed + summary.error > 0) return { code: exit.red, why: 'a test failed or errored' };
  if (policy?.failOnFlaky && results.some((result) => result.flaky)) {
    return { code: exit.red, why: 'a test passed only on a retry, and --fail-on-flaky is set' };
  }
  const skipped = results.filter((result) => result.verdict === 'skipped');
  const required = skipped.find((result) => result.required);
  if (required) return { code: exit.nothingRan, why: `the required test ${required.key} was skipped` };
  const unexpected = policy?.allowSkips ? [] : skipped.filter(isUnexpected);
  if (unexpected.length > 0) return { code: exit.nothingRan, why: whyUnexpected(unexpected) };
  if (policy?.failOnSkip && skipped.some((result) => !result.disabled)) {
    return { code: exit.nothingRan, why: 'a test was skipped, and --fail-on-skip is set' };
  }
  if (shard && shard.total !== 0 && results.length === 0) return { code: exit.green, why: 'the shard is empty' };
  return summary.passed > 0
    ? { code: exit.green, why: 'every test that ran passed' }
    : { code: exit.nothingRan, why: 'nothing ran' };
}

function whyUnexpected(skips: Results['results']): string {
  const [cause, ...others] = new Set(skips.map(({ message }) => message));
  const count = skips.length === 1 ? 'a test was' : `${skips.length} tests were`;
  const more = others.length > 0 ? `, and ${others.length} more` : '';
  return `${count} skipped unexpectedly (${cause}${more}); put that right, list what may be absent under "optional" in the environment, or pass --allow-skips`;
}

export const exitCode = (results: Results): number => decide(results).code;
