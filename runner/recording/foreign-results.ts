/** The results of another runner, which knows neither Verdict's secrets nor that keys are unique. */
import { replaceSpans, type Secrets } from '../../environments/secrets.ts';
import { summarize } from '../../manifest-schema/summary.ts';
import type { Results, TestResult } from '../../manifest-schema/types.ts';
import { groupBy } from '../values/grouping.ts';

const worstFirst = ['failed', 'error', 'passed', 'skipped'];

/** Cases of one name are one test, so that a pass cannot hide a failure. */
export const worstOf = <T extends Pick<TestResult, 'verdict'>>(same: T[]) =>
  same.reduce((worst, one) => (worstFirst.indexOf(one.verdict) < worstFirst.indexOf(worst.verdict) ? one : worst));

export function withSecretsHidden(document: Results, secrets: Secrets): Results {
  if (!document.results.some(({ kind }) => kind === 'junit')) return document;
  // A short secret may be a common word, and hiding it would change the keys of tests that reveal nothing.
  const inName = (text: string) =>
    replaceSpans(
      text,
      secrets.spans(text).filter(([start, end]) => end - start >= 8),
    );
  const hidden = document.results.map((result) => {
    const { kind, key, requirement, name, message } = result;
    if (kind !== 'junit') return result;
    const names = { key: inName(key), requirement: inName(requirement), name: inName(name) };
    return { ...result, ...names, ...(message && { message: secrets.redact(message) }) };
  });
  const results = Array.from(groupBy(hidden, ({ key }) => key).values(), worstOf);
  return { ...document, ...summarize(results), results };
}
