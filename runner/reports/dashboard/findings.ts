import type { Classification, Results } from '../../../manifest-schema/types.ts';
import { classifications } from '../../../manifest-schema/vocabulary.ts';
import type { ProjectStatus, RunSummary } from '../../health/views.ts';
import { groupBy } from '../grouping.ts';
import { hasBundle, reasonOf } from '../standing.ts';

/** A failure or a flaky pass, without its bundle. */
export interface Finding {
  key: string;
  name: string;
  reason: string;
  classification: Classification;
  runId: string;
  finishedAt: string;
}

export interface ProjectHistory {
  status: ProjectStatus;
  /** Newest first, as are the findings. */
  runs: RunSummary[];
  findings: Finding[];
}

export const findingsOf = ({ runId, results }: Results): Finding[] =>
  results.filter(hasBundle).map((result) => ({
    key: result.key,
    name: result.name,
    reason: reasonOf(result),
    classification: result.failure?.classification ?? (result.flaky ? 'likely-flaky' : 'unknown'),
    runId,
    finishedAt: result.finishedAt,
  }));

export function countByClassification(findings: Finding[]): [Classification, number][] {
  const groups = groupBy(findings, (finding) => finding.classification);
  return classifications.map((name) => [name, groups.get(name)?.length ?? 0]);
}

/** For each test that was classified so, its newest such finding and how many there are; the most frequent first. */
export const testsClassified = (findings: Finding[], wanted: Classification) =>
  [
    ...groupBy(
      findings.filter(({ classification }) => classification === wanted),
      (finding) => finding.key,
    ).values(),
  ]
    .map((group) => ({ ...(group[0] as Finding), count: group.length }))
    .sort((a, b) => b.count - a.count);
