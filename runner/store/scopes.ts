import type { AlertPolicy } from '../../environments/environment.ts';
import type { Results } from '../../manifest-schema/types.ts';
import type { Silence } from '../health/alert.ts';
import { emptyState, type HealthState, type TestState } from '../health/state.ts';
import { type HealthSummary, stateWord, summaryOf } from '../health/summary.ts';
import { type Announced, nothingAnnounced } from '../health/transitions.ts';
import type { ProjectSummary, Scope } from '../health/types.ts';
import { fileAlerts } from './file-alerts.ts';
import type { ManifestInForce } from './servers.ts';
import { type Database, type Queries, scopeId, storeNow } from './tables.ts';

type Stored = 'health' | 'stale' | 'silent' | 'counts' | 'crashes' | 'version' | 'since' | 'latestRun' | 'alertsOff';

/** A scope's summary, stored apart from its tests so that listing projects does not read them all. */
export interface Head extends Scope, Pick<ProjectSummary, Stored> {
  /** After this time the head must be recomputed. Absent if it never expires. */
  validUntil?: number;
  latestAt?: number;
  /** `byServer` if it is a server's. */
  policy?: AlertPolicy & { byServer?: boolean; hasLentChannels?: boolean };
  silences?: Silence[];
  /** When time alone may next owe an alert: a reminder, or the end of a silence or of maintenance. */
  alertsDueAt?: number;
  everyMs?: number;
  inForce?: ManifestInForce;
}

export interface ScopeState extends HealthState {
  head: Head;
  titles: Map<string, string>;
  /** What the feed has said, and what each channel has been told, by its id. */
  announced: Announced;
  heard: Map<string, Announced>;
}

export interface ScopeChange {
  state: ScopeState;
  /** The store's time. */
  now: number;
  /** When the event happened, if before `now`. */
  happenedAt?: number;
  /** More parts of this run are to come, so only a failure or a crash is announced. */
  isProvisional?: boolean;
}

export const isOutdated = ({ validUntil = Infinity }: Head, now: number) => now > validUntil;

export async function readHeads(queries: Queries): Promise<Head[]> {
  const rows = await queries.selectFrom('verdict_scopes').select('head').execute();
  return rows
    .map((row): Head => JSON.parse(row.head))
    .sort((a, b) => a.project.localeCompare(b.project) || a.environment.localeCompare(b.environment));
}

/** A scope that the store has not met is empty, at version 0. */
export function emptyScope({ project, environment }: Scope): ScopeState {
  const state = emptyState();
  const { health, stale, silent, counts, crashes } = summaryOf(state, 0);
  const head = { project, environment, version: 0, health, stale, silent, counts, crashes };
  return { ...state, head, titles: new Map(), announced: nothingAnnounced, heard: new Map() };
}

export async function readScope(queries: Queries, scope: Scope): Promise<ScopeState> {
  const query = queries.selectFrom('verdict_scopes').select(['head', 'tests']).where('id', '=', scopeId(scope));
  const row = await query.executeTakeFirst();
  if (!row) return emptyScope(scope);
  const body = JSON.parse(row.tests);
  const tests = new Map<string, TestState>(body.tests.map((test: TestState) => [test.key, test]));
  return { ...body, head: JSON.parse(row.head), tests, titles: new Map(body.titles), heard: new Map(body.heard) };
}

export function updateHead({ state, now, happenedAt }: ScopeChange): HealthSummary {
  const { head } = state;
  const summary = summaryOf(state, now);
  const { health, stale, silent, counts, crashes, validUntil } = summary;
  const wordOf = (it: Pick<Head, 'health' | 'stale' | 'crashes'>) =>
    stateWord({ ...it, crashed: it.crashes.length > 0 });
  if (wordOf(head) !== wordOf(summary)) {
    const at = happenedAt ?? Math.min(head.validUntil || now, now);
    head.since = new Date(Math.max(at, head.since ? Date.parse(head.since) : 0)).toISOString();
  }
  Object.assign(head, { health, stale, silent, counts, crashes, everyMs: state.watchdog?.everyMs });
  head.validUntil = Number.isFinite(validUntil) ? validUntil : undefined;
  return summary;
}

/** Changes a scope, and stores the alerts that the change raises. Call it in a transaction. */
export async function changeScope<T>(
  queries: Queries,
  scope: Scope,
  work: (change: ScopeChange) => T | Promise<T>,
): Promise<T> {
  const change: ScopeChange = { state: await readScope(queries, scope), now: await storeNow(queries) };
  const outcome = await work(change);
  await fileAlerts(queries, change, updateHead(change));
  const { head, tests, titles, heard, ...rest } = change.state;
  const row = {
    head: JSON.stringify({ ...head, version: head.version + 1 }),
    tests: JSON.stringify({ ...rest, tests: [...tests.values()], titles: [...titles], heard: [...heard] }),
  };
  const id = scopeId(scope);
  if (head.version === 0)
    await queries
      .insertInto('verdict_scopes')
      .values({ id, ...row })
      .execute();
  else await queries.updateTable('verdict_scopes').set(row).where('id', '=', id).execute();
  return outcome;
}

/** Records what time alone has changed: an expired pass, a reminder, the end of a silence. Gives the heads as they were. */
export async function reviewScopes(database: Database): Promise<Head[]> {
  const now = await storeNow(database.read);
  const heads = await readHeads(database.read);
  for (const head of heads)
    if (isOutdated(head, now) || now >= (head.alertsDueAt ?? Infinity))
      await database.write((queries) => changeScope(queries, head, () => {}));
  return heads;
}

export function addTitles({ titles }: ScopeState, requirements: Results['requirements'], replace: boolean): void {
  for (const [id, { title }] of Object.entries(requirements ?? {}))
    if (replace || !titles.has(id)) titles.set(id, title);
}

/** A server's channels are never replaced by a command's. Nor are any by those of a machine that has none. */
export function applyPolicy({ head }: ScopeState, policy: AlertPolicy, byServer = false): void {
  const { channels = [], byServer: isServers, hasLentChannels } = head.policy ?? {};
  const mayReplace =
    policy.channels.length > 0 ? !(isServers && channels.length > 0) : !isServers && channels.length === 0;
  if (byServer || mayReplace) head.policy = { ...policy, byServer };
  if (byServer && hasLentChannels) lendChannels(head, channels);
}

/** A worker's channels stand in for those of a server that has none. The server's rules still apply. */
export function lendChannels({ policy }: Head, channels: AlertPolicy['channels']): void {
  if (policy && (policy.hasLentChannels || policy.channels.length === 0))
    Object.assign(policy, { channels, hasLentChannels: channels.length > 0 || undefined });
}
