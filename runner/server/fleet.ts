/** How a server hands part of a run to a fleet, and learns what became of it. */

import { summarize } from '../../manifest-schema/summary.ts';
import type { Results, Test, TestResult } from '../../manifest-schema/types.ts';
import { blankResult } from '../engine/run.ts';
import type { ActiveRun, FleetView } from '../health/views.ts';
import type { SuiteOptions } from './order.ts';
import type { Edition } from './project.ts';

export interface Fleet {
  /** Books jobs for those of a run's tests that it takes, and gives them. The server runs the rest. */
  book(run: ActiveRun, tests: Test[], edition: Edition, options: SuiteOptions): Promise<Test[]>;
  /** The results that a run's jobs have given so far. A test whose job crashed has an interrupted one. */
  resultsOf(document: SharedRun): Promise<TestResult[]>;
  view(): Promise<FleetView>;
}

/**
 * The server's own part of a run is recorded at once, in the local lane, with the fleet's tests as skips; workers
 * record theirs in the fleet lane. The parts are joined only for whoever asks for the run.
 */
export type SharedRun = Results & { fleetKeys?: string[] };

/** The server's results, with a stand-in for each test that the fleet took, in the order of `tests`. */
export function sharedRun(own: Results, tests: Test[], taken: Test[], nameOf: (test: Test) => string): SharedRun {
  if (taken.length === 0) return own;
  const byKey = new Map(own.results.map((result) => [result.key, result]));
  const standIn = (test: Test) => ({ ...blankResult(test), name: nameOf(test), message: 'handed to the fleet' });
  const results = tests.map((test) => byKey.get(test.key) ?? standIn(test));
  return { ...own, ...summarize(results), results, fleetKeys: taken.map((test) => test.key) };
}

/** The whole run, or how far it has got. */
export async function joinedRun(document: SharedRun, fleet?: Fleet): Promise<Results | ActiveRun> {
  const { fleetKeys, ...own } = document;
  if (!fleetKeys) return own;
  if (!fleet)
    return { ...own, status: 'incomplete', reason: 'a fleet took some tests, and this server has no --fleet' };
  const taken = new Set(fleetKeys);
  const arrived = new Map((await fleet.resultsOf(document)).map((result) => [result.key, result]));
  const results = own.results.flatMap((result) => (taken.has(result.key) ? (arrived.get(result.key) ?? []) : result));
  const { health, summary } = summarize(results);
  if (results.length < own.results.length) {
    const { runId, project, environment, trigger, startedAt } = own;
    return { runId, project, environment, trigger, startedAt, status: 'running', total: own.results.length, summary };
  }
  const cutShort = results.find((result) => result.interrupted);
  const end = results.reduce(
    (latest, result) => Math.max(latest, Date.parse(result.finishedAt)),
    Date.parse(own.finishedAt),
  );
  return {
    ...own,
    ...{ health, summary, results, finishedAt: new Date(end).toISOString() },
    status: cutShort ? 'incomplete' : own.status,
    reason: own.reason ?? cutShort?.message,
  };
}
