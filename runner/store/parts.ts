/**
 * A run that a server shares with a fleet is recorded in parts: the server's own, and one for each job. Each part is
 * folded as it arrives, but until the last has, the run is only ever shown as going on.
 */
import { summarize } from '../../manifest-schema/summary.ts';
import type { Results, TestResult } from '../../manifest-schema/types.ts';
import type { ActiveRun, Counts, Lane } from '../health/types.ts';
import { stringifyJson } from '../values/json.ts';
import { applyManifest, foldIn, type Held, noteLatest, type RecordOptions } from './recording.ts';
import { attachEvidence, insertResults, readResults, runSummary } from './runs.ts';
import { changeScope } from './scopes.ts';
import { type Queries, runKey, scopeId } from './tables.ts';

/** The server's own part has its run's key for an id. */
export interface Part {
  id: string;
  lane: Lane;
  /** Its tests' results before they have run. */
  blanks: TestResult[];
  /** Their places in the run. */
  positions: number[];
}

export interface OpenRun {
  /** With the counts of the parts that have arrived. */
  run: ActiveRun;
  partsLeft: Record<Lane, number>;
  /** Why a lane is incomplete. */
  reasons: Partial<Record<Lane, string>>;
}

export const sumOf = (one: Counts, other: Counts): Counts => ({
  total: one.total + other.total,
  passed: one.passed + other.passed,
  failed: one.failed + other.failed,
  error: one.error + other.error,
  skipped: one.skipped + other.skipped,
});

const cutShort = (result: TestResult, reason: string): TestResult =>
  result.disabled
    ? { ...result, message: 'disabled' }
    : { ...result, verdict: 'error', interrupted: true, message: reason };

/** The document of a run that ended without one. */
export function abandonedRun(run: ActiveRun, reason: string, unfinished: TestResult[] = [], at = Date.now()): Results {
  const { runId, project, environment, trigger, startedAt } = run;
  const results = unfinished.map((result) => cutShort(result, reason));
  return {
    ...{ format: 'verdict-results', version: 1, runId, project, environment, manifestHash: '', trigger, startedAt },
    finishedAt: new Date(at).toISOString(),
    status: 'incomplete',
    reason,
    ...summarize(results),
    results,
  };
}

export async function openRun(queries: Queries, run: ActiveRun, parts: Part[], held: Held): Promise<void> {
  const id = runKey(run.runId);
  const jobs = parts.filter((part) => part.lane === 'fleet');
  const awaited = jobs.flatMap((part) => part.blanks.map((blank) => blank.key));
  await changeScope(queries, run, async (change) => {
    await applyManifest(queries, change, held);
    change.isProvisional = true;
  });
  const { seq } = await queries
    .insertInto('verdict_runs')
    .values({ id, scope: scopeId(run), at: Date.now(), summary: null, head: '' })
    .returning('seq')
    .executeTakeFirstOrThrow();
  const open: OpenRun = {
    run: { ...run, summary: summarize([]).summary, withFleet: awaited.length },
    partsLeft: { local: parts.length - jobs.length, fleet: jobs.length },
    reasons: {},
  };
  await queries
    .insertInto('verdict_open_runs')
    .values({ id, seq, body: JSON.stringify(open) })
    .execute();
  for (const part of parts)
    await queries
      .insertInto('verdict_parts')
      .values({ id: part.id, run: id, body: JSON.stringify(part) })
      .execute();
}

/** Records a part's results, or the reason why it has none. Gives its run, or nothing if the part is not awaited. */
export async function recordPart(
  queries: Queries,
  id: string,
  outcome: Results | string,
  options: RecordOptions = {},
): Promise<ActiveRun | undefined> {
  const row = await queries.deleteFrom('verdict_parts').where('id', '=', id).returningAll().executeTakeFirst();
  if (!row) return undefined;
  const { lane, blanks, positions }: Part = JSON.parse(row.body);
  const { seq, body } = await queries
    .selectFrom('verdict_open_runs')
    .selectAll()
    .where('id', '=', row.run)
    .executeTakeFirstOrThrow();
  const open: OpenRun = JSON.parse(body);
  const { run, partsLeft, reasons } = open;
  const given = withAllOf(blanks, typeof outcome === 'string' ? abandonedRun(run, outcome) : outcome);
  partsLeft[lane]--;
  reasons[lane] ??= given.reason;
  run.summary = sumOf(run.summary, given.summary);
  if (lane === 'fleet') run.withFleet = (run.withFleet ?? 0) - blanks.length;
  const isLast = partsLeft.local + partsLeft.fleet === 0;

  await changeScope(queries, run, async (change) => {
    // Only all of a lane's parts make a complete run of it.
    const status = partsLeft[lane] === 0 && reasons[lane] === undefined ? 'completed' : 'incomplete';
    const source = lane === 'fleet' ? 'fleet' : 'server';
    const { document } = await foldIn(queries, change, { ...given, runId: run.runId, status }, { ...options, source });
    const { results, ...head } = document;
    await insertResults(queries, seq, results, positions);
    await attachEvidence(queries, seq, given, options.evidence);
    if (lane === 'local') await updateRun(queries, seq, { head: stringifyJson(head) });
    if (isLast) noteLatest(change.state, await closeRun(queries, seq, open, change.now), change.now);
    change.isProvisional = !isLast;
  });
  if (isLast) await queries.deleteFrom('verdict_open_runs').where('id', '=', row.run).execute();
  else
    await queries
      .updateTable('verdict_open_runs')
      .set({ body: JSON.stringify(open) })
      .where('id', '=', row.run)
      .execute();
  return run;
}

/** Exactly the part's tests, in its order. One that the document lacks was cut short. */
function withAllOf(blanks: TestResult[], document: Results): Results {
  const { finishedAt, reason: why = 'the test was given no verdict' } = document;
  const byKey = new Map(document.results.map((result) => [result.key, result]));
  const results = blanks.map((blank) => byKey.get(blank.key) ?? cutShort({ ...blank, finishedAt }, why));
  const isWhole = document.status === 'completed' && !results.some((result) => result.interrupted);
  return { ...document, ...summarize(results), results, reason: isWhole ? undefined : why };
}

const updateRun = (queries: Queries, seq: number, fields: { head: string; summary?: string; at?: number }) =>
  queries.updateTable('verdict_runs').set(fields).where('seq', '=', seq).execute();

/** Makes the one document of all the parts, under the head that the server's own brought. */
async function closeRun(queries: Queries, seq: number, { run, reasons }: OpenRun, at: number) {
  const own = await queries.selectFrom('verdict_runs').select('head').where('seq', '=', seq).executeTakeFirstOrThrow();
  const results = await readResults(queries, seq);
  const reason = reasons.local ?? reasons.fleet;
  const head: Omit<Results, 'results'> = {
    ...JSON.parse(own.head),
    ...{ startedAt: run.startedAt, finishedAt: new Date().toISOString(), ...summarize(results) },
    status: reason === undefined ? 'completed' : 'incomplete',
    reason,
  };
  const summary = runSummary({ ...head, results }, 'fleet');
  await updateRun(queries, seq, { head: stringifyJson(head), summary: JSON.stringify(summary), at });
  return summary;
}
