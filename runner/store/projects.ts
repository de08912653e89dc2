/** Reads projects' current state. The stored state may be out of date: passes expire, and runs die unrecorded. */
import { maintenanceAt } from '../../environments/maintenance.ts';
import { silencesAt } from '../health/audience.ts';
import { foldRun } from '../health/fold.ts';
import { defaultPolicy } from '../health/situation.ts';
import { healthReport, testStatuses } from '../health/summary.ts';
import type { HealthReport, ProjectStatus, ProjectSummary, Scope } from '../health/types.ts';
import { groupBy } from '../values/grouping.ts';
import { type LapsedRun, lapsedRuns } from './active-runs.ts';
import { type Head, isOutdated, readHeads, readScope, type ScopeState, updateHead } from './scopes.ts';
import type { Store } from './store.ts';
import { type Queries, scopeId, storeNow } from './tables.ts';

const historyShown = 20;

/** A scope's state with its expired leases applied as crashes, in memory only. */
async function currentState(queries: Queries, scope: Scope, now: number, lapsed: LapsedRun[]): Promise<ScopeState> {
  const state = await readScope(queries, scope);
  for (const { document, source } of lapsed)
    foldRun(state, document, { source, receivedAt: now, skewMs: now - Date.now() });
  updateHead({ state, now });
  return state;
}

async function readCurrent(queries: Queries, scope: Scope) {
  const now = await storeNow(queries);
  // Read leases before the scope: a run that is recorded between the two reads is then still seen.
  const lapsed = await lapsedRuns(queries, now, scope);
  return { now, lapsed, state: await currentState(queries, scope, now, lapsed) };
}

export async function readHealth({ database }: Store, scope: Scope, maxAgeMs?: number): Promise<HealthReport> {
  const { state, now } = await readCurrent(database.read, scope);
  return { ...healthReport(scope, state, { now, maxAgeMs }), alertsOff: state.head.alertsOff };
}

export async function readProjects(store: Store): Promise<ProjectSummary[]> {
  const { read } = store.database;
  const now = await storeNow(read);
  const lapsed = await lapsedRuns(read, now);
  const lapsedOf = groupBy(lapsed, ({ document }) => scopeId(document));
  const summarize = await summarizer(store, lapsed, now);
  const heads = new Map((await readHeads(read)).map((head): [string, Scope] => [scopeId(head), head]));
  // A project's very first run may have died.
  for (const { document } of lapsed) if (!heads.has(scopeId(document))) heads.set(scopeId(document), document);
  const summaries: ProjectSummary[] = [];
  for (const [id, head] of heads) {
    const died = lapsedOf.get(id);
    const isCurrent = !died && !isOutdated(head as Head, now);
    summaries.push(summarize(isCurrent ? (head as Head) : (await currentState(read, head, now, died ?? [])).head));
  }
  return summaries;
}

export async function readStatus(store: Store, scope: Scope): Promise<ProjectStatus> {
  const { state, now, lapsed } = await readCurrent(store.database.read, scope);
  const tests = testStatuses(state, now);
  const ids = new Set([...state.titles.keys(), ...tests.map((test) => test.requirement)]);
  return {
    ...(await summarizer(store, lapsed, now))(state.head),
    requirements: [...ids].map((id) => ({ id, title: state.titles.get(id) ?? '' })),
    tests,
    runs: await store.runs({ scope, routine: false, limit: historyShown }),
    hasRoutineRuns: (await store.runs({ scope, routine: true, limit: 1 })).length > 0,
    alerts: (await store.alerts({ scope, limit: historyShown })).map((alert) => ({
      ...alert,
      reasons: alert.reasons.slice(0, historyShown),
    })),
  };
}

export function summaryOfHead(head: Head): ProjectSummary {
  const { project, environment, health, stale, silent, since, crashes, counts, latestRun, version, alertsOff } = head;
  return {
    ...{ project, environment, health, crashed: crashes.length > 0, stale, silent },
    ...{ since, crashes, counts, latestRun, version, alertsOff, activeRuns: [] },
    ...{ undeliveredAlerts: 0, undelivered: [], silences: [] },
  };
}

async function summarizer(store: Store, lapsed: LapsedRun[], now: number): Promise<(head: Head) => ProjectSummary> {
  const isAlive = ({ runId }: { runId: string }) => !lapsed.some(({ document }) => document.runId === runId);
  const active = groupBy((await store.activeRuns.list()).filter(isAlive), scopeId);
  const nextRuns = await store.schedule.nextRuns();
  const backlogs = await store.outbox.backlogs();
  return (head) => {
    const id = scopeId(head);
    const next = nextRuns.get(id);
    const { everyMs, policy = defaultPolicy } = head;
    const undelivered = policy.channels.flatMap(({ id: channelId, name }) => {
      const backlog = backlogs.get(id)?.find(({ channel }) => channel === channelId);
      return backlog ? { channel: name, count: backlog.count, error: backlog.error } : [];
    });
    const { until } = maintenanceAt(policy.maintenance, now);
    return {
      ...summaryOfHead(head),
      activeRuns: active.get(id) ?? [],
      undeliveredAlerts: undelivered.reduce((sum, { count }) => sum + count, 0),
      undelivered,
      silences: silencesAt(head.silences, now),
      maintenanceUntil: until ? new Date(until).toISOString() : undefined,
      watchdog: everyMs ? { everyMs, nextRunAt: next ? new Date(next).toISOString() : undefined } : undefined,
    };
  };
}
