/** Between which revisions a test went red. */

import { isRed } from '../../manifest-schema/summary.ts';
import type { Results, TestResult } from '../../manifest-schema/types.ts';
import { groupBy } from '../values/grouping.ts';
import { knownRevision } from '../values/revision.ts';
import type { HealthState } from './state.ts';

export interface Span {
  from: string;
  to: string;
}

/** Some tests that went red together. */
export interface Break extends Span {
  keys: string[];
  /** The changed files, as far as the bundles list them. A clone may no longer have the revisions. */
  files?: string[];
  isWhole?: boolean;
}

/** A run's red results, by the span in which each went red. The state is from before the run. */
export function spansOf({ tests }: HealthState, { results, revision }: Results): (Span & { results: TestResult[] })[] {
  const found = results.flatMap((result) => {
    const test = isRed(result.verdict) && !result.interrupted ? tests.get(result.key) : undefined;
    const from = knownRevision(test?.lastPass?.revision);
    const to = knownRevision(test?.firstFailure?.revision ?? revision);
    // A run that is recorded late may be older than the pass.
    const isLater = test?.lastPass && Date.parse(test.lastPass.finishedAt) <= Date.parse(result.finishedAt);
    return isLater && from && to && from !== to ? [{ from, to, result }] : [];
  });
  return Array.from(groupBy(found, ({ from, to }) => JSON.stringify([from, to])).values(), (group) => {
    const [{ from, to }] = group as [(typeof found)[number]];
    return { from, to, results: group.map(({ result }) => result) };
  });
}

/** The breaks that a run is the first to show. An outage is left out, since no change of code caused it. */
export function breaksIn(state: HealthState, document: Results): Break[] {
  const isNews = ({ key, verdict, failure }: TestResult) =>
    !state.tests.get(key)?.firstFailure && !(verdict === 'error' && failure?.classification === 'environment-failure');
  return spansOf(state, document).flatMap(({ results, ...span }) => {
    const news = results.filter(isNews);
    const changes = news[0]?.failure?.changes;
    const listed = changes && { files: changes.files, isWhole: !changes.moreFiles };
    return news.length > 0 ? [{ ...span, keys: news.map(({ key }) => key), ...listed }] : [];
  });
}
