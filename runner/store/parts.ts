/**
 * A run that a server shares with a fleet is recorded in parts: the server's own, and one for each job. Each part
 * updates health as it arrives, but the run is shown as in progress until the last one has.
 */
import { summarize } from '../../manifest-schema/summary.ts';
import type { Results, TestResult } from '../../manifest-schema/types.ts';
import type { ActiveRun, Counts, Lane } from '../health/types.ts';
import { stringifyJson } from '../values/json.ts';
import { applyManifest, foldIn, type HeldManifest, noteLatest, type RecordOptions } from './recording.ts';
import { attachEvidence, insertResults, readResults, runSummary, summaryColumns } from './runs.ts';
import { changeScope } from './scopes.ts';
import { type Queries, runKey, scopeId } from './tables.ts';

/** The id of the server's own part is the run's key; a fleet part has its job's id. */
export interface RunPart {
  id: string;
  lane: Lane;
  /** Placeholder results for its tests. */
  blanks: TestResult[];
  /** Their indexes in the whole run. */
  positions: number[];
}

export interface OpenRun {
  /** With the counts of the parts that have arrived. */
  run: ActiveRun;
  partsLeft: Record<Lane, number>;
  isPartial?: boolean;
  /** The server's. A worker has no checkout to find it in. */
  revision?: string;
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

const asInterrupted = (result: TestResult, reason: string): TestResult =>
  result.disabled
    ? { ...result, message: 'disabled' }
    : { ...result, verdict: 'error', interrupted: true, message: reason };

/** Builds a results document for a run that ended without producing one. */
export function abandonedRun(run: ActiveRun, reason: string, unfinished: TestResult[] = [], at = Date.now()): Results {
  const { runId, project, environment, trigger, startedAt } = run;
  const results = unfinished.map((result) => asInterrupted(result, reason));
  return {
    ...{ format: 'verdict-results', version: 1, runId, project, environment, manifestHash: '', trigger, startedAt },
    finishedAt: new Date(at).toISOString(),
    status: 'incomplete',
    reason,
    ...summarize(results),
    results,
  };
}

export async function openRun(
  queries: Queries,
  run: ActiveRun,
  parts: RunPart[],
  held: HeldManifest,
  revision?: string,
): Promise<void> {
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
    revision,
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
  const { lane, blanks, positions }: RunPart = JSON.parse(row.body);
  const { seq, body } = await queries
    .selectFrom('verdict_open_runs')
    .selectAll()
    .where('id', '=', row.run)
    .executeTakeFirstOrThrow();
  const open: OpenRun = JSON.parse(body);
  const { run, partsLeft, reasons } = open;
  const given = withAllOf(blanks, typeof outcome === 'string' ? abandonedRun(run, outcome) : outcome);
  open.isPartial ||= options.isPartial;
  partsLeft[lane]--;
  reasons[lane] ??= given.reason;
  run.summary = sumOf(run.summary, given.summary);
  if (lane === 'fleet') run.withFleet = (run.withFleet ?? 0) - blanks.length;
  const isLast = partsLeft.local + partsLeft.fleet === 0;

  await changeScope(queries, run, async (change) => {
    // A lane is complete only when all of its parts have arrived without an error.
    const status = partsLeft[lane] === 0 && reasons[lane] === undefined ? 'completed' : 'incomplete';
    const source = lane === 'fleet' ? 'fleet' : 'server';
    const part: Results = { ...given, runId: run.runId, revision: open.revision ?? given.revision, status };
    const { document } = await foldIn(queries, change, part, { ...options, source });
    const { results, ...head } = document;
    await insertResults(queries, seq, results, positions);
    await attachEvidence(queries, seq, given, options.evidence);
    if (lane === 'local') await updateRun(queries, seq, { head: stringifyJson(head) });
    const summary = isLast && (await closeRun(queries, seq, open, change.now));
    if (summary && !open.isPartial) noteLatest(change.state, summary, change.now);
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

/** Returns exactly the part's tests, in order. One that the document lacks is marked as interrupted. */
function withAllOf(blanks: TestResult[], document: Results): Results {
  const { finishedAt, reason: why = 'the test was given no verdict' } = document;
  const byKey = new Map(document.results.map((result) => [result.key, result]));
  const results = blanks.map((blank) => byKey.get(blank.key) ?? asInterrupted({ ...blank, finishedAt }, why));
  const isWhole = document.status === 'completed' && !results.some((result) => result.interrupted);
  return { ...document, ...summarize(results), results, reason: isWhole ? undefined : why };
}

const updateRun = (queries: Queries, seq: number, fields: { head: string; summary?: string; at?: number }) =>
  queries.updateTable('verdict_runs').set(fields).where('seq', '=', seq).execute();

/** Completes the run's row once all parts have arrived, using the document head from the server's part. */
async function closeRun(queries: Queries, seq: number, { run, reasons, isPartial }: OpenRun, at: number) {
  const own = await queries.selectFrom('verdict_runs').select('head').where('seq', '=', seq).executeTakeFirstOrThrow();
  const results = await readResults(queries, seq);
  const reason = reasons.local ?? reasons.fleet;
  const head: Omit<Results, 'results'> = {
    ...JSON.parse(own.head),
    ...{ startedAt: run.startedAt, finishedAt: new Date().toISOString(), ...summarize(results) },
    status: reason === undefined ? 'completed' : 'incomplete',
    reason,
  };
  const summary = runSummary({ ...head, results }, 'fleet', isPartial);
  await updateRun(queries, seq, { head: stringifyJson(head), ...summaryColumns(summary), at });
  return summary;
}
