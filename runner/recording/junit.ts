/** Makes one results document of the JUnit reports of another runner's run. */
import { statSync } from 'node:fs';
import { Secrets } from '../../environments/secrets.ts';
import { maskCredentials } from '../../manifest-schema/credentials.ts';
import { sha256 } from '../../manifest-schema/hash.ts';
import { summarize } from '../../manifest-schema/summary.ts';
import type { Results, TestResult } from '../../manifest-schema/types.ts';
import { Redactor } from '../engine/redactor.ts';
import { groupBy } from '../values/grouping.ts';
import { worstOf } from './foreign-results.ts';
import { type Case, readJunit } from './junit-cases.ts';

export interface Report {
  cases: (Case & { endedAt: number })[];
  hash: string;
}

/** Cases that the report does not date are dated by the file. Throws `InvalidInput`. */
export function reportOf(text: string, file: string): Report {
  const savedAt = Math.floor(statSync(file).mtimeMs);
  const cases = readJunit(text, file).map((one) => ({ ...one, endedAt: one.endedAt ?? savedAt }));
  return { cases, hash: sha256(JSON.stringify(cases)) };
}

const timeOf = (at: number) => new Date(at).toISOString();

/** The same reports give the same document, in whatever order they come. */
export function junitResults(reports: Report[], project: string, environment: string): Results {
  const distinct = [...new Map(reports.map((report) => [report.hash, report]))].sort(([a], [b]) => (a < b ? -1 : 1));
  const cases = distinct.flatMap(([, report]) => report.cases);
  const redactor = new Redactor(new Secrets());
  const results = Array.from(
    groupBy(cases, ({ key }) => maskCredentials(key)),
    ([key, same]): TestResult => {
      const { suite, name, verdict, message, durationMs, flaky } = worstOf(same);
      return {
        ...{ key: key || suite, requirement: maskCredentials(suite), name: maskCredentials(name), kind: 'junit' },
        ...{ verdict, durationMs, specHash: 'junit' },
        ...(message && { message: redactor.text(message) }),
        ...(flaky && { flaky }),
        finishedAt: timeOf(same.reduce((last, { endedAt }) => Math.max(last, endedAt), 0)),
      };
    },
  );
  const hash = sha256(JSON.stringify([project, environment, distinct.map(([one]) => one)]));
  const startedAt = cases.reduce((first, { endedAt, durationMs }) => Math.min(first, endedAt - durationMs), Infinity);
  return {
    ...{ format: 'verdict-results', version: 1, runId: `junit-${hash.slice(0, 24)}`, project, environment },
    ...{ manifestHash: 'junit', trigger: 'manual', status: 'completed', startedAt: timeOf(startedAt) },
    finishedAt: timeOf(cases.reduce((last, { endedAt }) => Math.max(last, endedAt), 0)),
    ...summarize(results),
    results,
  };
}
