import { CompiledQuery } from 'kysely';
import { sha256 } from '../../manifest-schema/hash.ts';
import type { Results, TestResult } from '../../manifest-schema/types.ts';
import { decide } from '../health/exit-code.ts';
import { laneOf, type ResultSource } from '../health/state.ts';
import type { RunSummary } from '../health/types.ts';
import { fingerprint } from '../values/fingerprint.ts';
import { parseDocument, stringifyJson } from '../values/json.ts';
import { type Queries, runKey, scopeId } from './tables.ts';

/** Returns the bytes with this hash, if available. */
export type EvidenceSource = (sha256: string) => Uint8Array | undefined;

const rowsAtOnce = 250;

export function runSummary(document: Results, source: ResultSource, isPartial?: boolean): RunSummary {
  const { runId, project, environment, trigger, revision, startedAt, finishedAt, status, reason, results } = document;
  const lane = laneOf(source);
  const classifications: RunSummary['classifications'] = {};
  for (const { failure } of document.results)
    if (failure) classifications[failure.classification] = (classifications[failure.classification] ?? 0) + 1;
  const { code: exitCode, why } = decide(document);
  const outcome = {
    imported: source === 'import' || undefined,
    routine: (isPartial && trigger === 'schedule') || undefined,
    crashed:
      results.some((result) => result.interrupted) || (status !== 'completed' && results.length === 0) || undefined,
    status,
    exitCode,
    why,
    reason,
    health: document.health,
    summary: document.summary,
    classifications,
  };
  return { runId, project, environment, trigger, lane, revision, startedAt, finishedAt, ...outcome };
}

export const summaryColumns = (summary: RunSummary) => ({
  summary: JSON.stringify(summary),
  routine: summary.routine ? 1 : 0,
});

export async function insertRun(queries: Queries, document: Results, summary: RunSummary, at: number): Promise<number> {
  const { results, ...head } = document;
  const { seq } = await queries
    .insertInto('verdict_runs')
    .values({
      id: runKey(head.runId),
      scope: scopeId(head),
      at,
      ...summaryColumns(summary),
      head: stringifyJson(head),
    })
    .returning('seq')
    .executeTakeFirstOrThrow();
  await insertResults(queries, seq, results);
  return seq;
}

/** Without `positions`, the results are all of the run's. */
export async function insertResults(queries: Queries, run: number, results: TestResult[], positions?: number[]) {
  // Building a statement costs more than running it, so one serves every batch of its size.
  const statements = new Map<number, string>();
  for (let from = 0; from < results.length; from += rowsAtOnce) {
    const rows = results.slice(from, from + rowsAtOnce).map((result, index) => ({
      run,
      position: positions?.[from + index] ?? from + index,
      key: JSON.stringify(result.key),
      body: stringifyJson(result),
    }));
    const text = statements.get(rows.length) ?? queries.insertInto('verdict_results').values(rows).compile().sql;
    statements.set(rows.length, text);
    await queries.executeQuery(CompiledQuery.raw(text, rows.flatMap(Object.values)));
  }
}

export const findRun = (queries: Queries, runId: string) =>
  queries
    .selectFrom('verdict_runs')
    .select(['seq', 'at', 'summary', 'head'])
    .where('id', '=', runKey(runId))
    .executeTakeFirst();

export async function readDocument(queries: Queries, runId: string): Promise<Results | undefined> {
  const run = await findRun(queries, runId);
  if (!run?.summary) return undefined;
  const results = await readResults(queries, run.seq);
  const head = parseDocument(run.head) as Omit<Results, 'results'>;
  // Retention may have taken the run between the two queries.
  return results.length === head.summary.total ? { ...head, results } : undefined;
}

export async function readResults(queries: Queries, run: number): Promise<TestResult[]> {
  const query = queries.selectFrom('verdict_results').select('body').where('run', '=', run).orderBy('position');
  return (await query.execute()).map((row) => parseDocument(row.body) as TestResult);
}

export async function readResult(queries: Queries, runId: string, key: string): Promise<TestResult | undefined> {
  const row = await queries
    .selectFrom('verdict_results')
    .innerJoin('verdict_runs', 'seq', 'run')
    .select('body')
    .where('id', '=', runKey(runId))
    .where('key', '=', JSON.stringify(key))
    .executeTakeFirst();
  return row && (parseDocument(row.body) as TestResult);
}

/** Whether two documents describe the same run, ignoring what history adds and screenshot paths, which can change. */
export function isSameRun(one: Results, other: Results): boolean {
  const undiagnosed = {
    classification: undefined,
    confidence: undefined,
    evidence: undefined,
    nextSteps: undefined,
    changes: undefined,
  };
  const headText = (document: Results) => fingerprint({ ...document, results: document.results.length });
  const text = ({ failure, evidence, ...rest }: Partial<TestResult> = {}) =>
    fingerprint({
      ...rest,
      failure: failure && { ...failure, ...undiagnosed },
      evidence: evidence?.map((item) => ({ ...item, path: undefined })),
    });
  return (
    headText(one) === headText(other) &&
    one.results.every((result, index) => text(result) === text(other.results[index]))
  );
}

/** Ties a run to its evidence, and stores what the source has of it. Gives the hashes that the store still lacks. */
export async function attachEvidence(queries: Queries, run: number, { results }: Results, source?: EvidenceSource) {
  const missing: string[] = [];
  for (const hash of new Set(results.flatMap(({ evidence = [] }) => evidence.map((item) => item.sha256)))) {
    await queries
      .insertInto('verdict_run_evidence')
      .values({ run, sha256: hash })
      .onConflict((conflict) => conflict.doNothing())
      .execute();
    if (await queries.selectFrom('verdict_evidence').select('sha256').where('sha256', '=', hash).executeTakeFirst())
      continue;
    const bytes = source?.(hash);
    if (!bytes || !(await insertEvidence(queries, hash, bytes))) missing.push(hash);
  }
  return missing;
}

/** False unless the bytes have that hash, and a run names it. */
export async function insertEvidence(queries: Queries, hash: string, bytes: Uint8Array): Promise<boolean> {
  if (sha256(bytes) !== hash) return false;
  const users = queries.selectFrom('verdict_run_evidence').select('run').where('sha256', '=', hash).limit(1);
  if (!(await users.executeTakeFirst())) return false;
  await queries
    .insertInto('verdict_evidence')
    .values({ sha256: hash, bytes })
    .onConflict((conflict) => conflict.doNothing())
    .execute();
  return true;
}
