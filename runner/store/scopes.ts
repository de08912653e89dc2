/** The folded state of each project and environment. */
import type { Health, Results } from '../../manifest-schema/types.ts';
import { emptyFold, type Fold, type TestState } from '../health/fold.ts';
import { type Standing, standingOf, transitions } from '../health/standing.ts';
import type { Counts, RunSummary, Scope } from '../health/views.ts';
import { fileAlert } from './outbox.ts';
import { type Queries, scopeId } from './tables.ts';

/** All that is known of a scope but its tests. */
export interface Head extends Scope {
  version: number;
  health: Health;
  counts: Counts;
  crashes: Standing['crashes'];
  since?: string;
  lanes: Fold['lanes'];
  latestRun?: RunSummary;
  latestAt?: number;
  hasWebhook?: boolean;
  /** `heardAt` is when a server last recorded a run, or else when its watchdog was first seen. */
  watchdog?: { everyMs: number; heardAt: number };
}

export interface ScopeState {
  head: Head;
  fold: Fold;
  /** Requirements' titles. */
  titles: Map<string, string>;
  /** Set by a change that is a part of a run with more to come. Of such a change, only bad news is announced. */
  isProvisional?: boolean;
  /** The standing that was last announced, while news is held back. */
  announced?: Standing;
}

export const isWatchdogSilent = ({ watchdog }: Head, now: number) =>
  watchdog !== undefined && now - watchdog.heardAt > 3 * watchdog.everyMs;

export async function readHeads(queries: Queries): Promise<Head[]> {
  const rows = await queries.selectFrom('verdict_scopes').select('head').execute();
  return rows
    .map((row): Head => JSON.parse(row.head))
    .sort((a, b) => a.project.localeCompare(b.project) || a.environment.localeCompare(b.environment));
}

/** A scope that the store has not met is empty, at version 0. */
export async function readScope(queries: Queries, { project, environment }: Scope): Promise<ScopeState> {
  const id = scopeId({ project, environment });
  const row = await queries
    .selectFrom('verdict_scopes')
    .select(['head', 'tests'])
    .where('id', '=', id)
    .executeTakeFirst();
  if (!row) {
    const fold = emptyFold();
    const { health, counts, crashes } = standingOf(fold);
    return { head: { project, environment, version: 0, health, counts, crashes, lanes: {} }, fold, titles: new Map() };
  }
  const head: Head = JSON.parse(row.head);
  const { tests, titles, announced }: { tests: TestState[]; titles: [string, string][]; announced?: Standing } =
    JSON.parse(row.tests);
  const fold = { tests: new Map(tests.map((test) => [test.key, test])), lanes: head.lanes };
  return { head, fold, titles: new Map(titles), announced };
}

/** Changes a scope, and files the alerts that the change calls for. To be called in a transaction. */
export async function changeScope<T>(
  queries: Queries,
  scope: Scope,
  change: (state: ScopeState) => T | Promise<T>,
): Promise<T> {
  const state = await readScope(queries, scope);
  const before = standingOf(state.fold);
  const outcome = await change(state);
  const { head, fold, titles, isProvisional, announced = before } = state;
  const after = standingOf(fold);
  const { health, counts, crashes } = after;
  const now = Date.now();
  if (health !== before.health || crashes.length > 0 !== before.crashes.length > 0)
    head.since = new Date(now).toISOString();
  const news = transitions(announced, after);
  const isHeld = isProvisional && !news.includes('went-red') && !news.includes('crashed');
  const row = {
    head: JSON.stringify({ ...head, health, counts, crashes, lanes: fold.lanes, version: head.version + 1 }),
    tests: JSON.stringify({
      tests: [...fold.tests.values()],
      titles: [...titles],
      announced: isHeld ? announced : undefined,
    }),
  };
  const id = scopeId(scope);
  if (head.version === 0)
    await queries
      .insertInto('verdict_scopes')
      .values({ id, ...row })
      .execute();
  else await queries.updateTable('verdict_scopes').set(row).where('id', '=', id).execute();
  for (const type of isHeld ? [] : news) {
    const crash = crashes.find(({ lane }) => !announced.crashes.some((earlier) => earlier.lane === lane));
    const cause = type === 'crashed' ? crash?.reason : undefined;
    await fileAlert(queries, head, fold, { type, failing: after.failing, cause }, now);
  }
  return outcome;
}

export function addTitles({ titles }: ScopeState, requirements: Results['requirements'], replace: boolean): void {
  for (const [id, { title }] of Object.entries(requirements ?? {}))
    if (replace || !titles.has(id)) titles.set(id, title);
}
