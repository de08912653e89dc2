/** Records a run with its evidence, health update and alerts, in one transaction. */

import type { AlertPolicy } from '../../environments/environment.ts';
import { InvalidInput } from '../../manifest-schema/problems.ts';
import type { Results, TestResult } from '../../manifest-schema/types.ts';
import { breaksIn } from '../health/breaks.ts';
import { type Arrival, foldManifest, foldRun, type Ignored, storeTime } from '../health/fold.ts';
import { withHistory } from '../health/history.ts';
import type { ManifestSummary } from '../health/manifest-summary.ts';
import type { ResultSource } from '../health/state.ts';
import type { RunSummary } from '../health/types.ts';
import { listingEvents, runEvents } from '../uptime/events.ts';
import { rememberBreaks } from './memory.ts';
import {
  attachEvidence,
  type EvidenceSource,
  findRun,
  insertRun,
  isSameRun,
  readDocument,
  runSummary,
} from './runs.ts';
import { addTitles, applyPolicy, changeScope, type ScopeChange, type ScopeState } from './scopes.ts';
import { type Holder, heldBy, isSuperseded } from './servers.ts';
import type { Queries } from './tables.ts';
import { logEvents } from './uptime-log.ts';

/** A manifest and, for a server, which server holds it. */
export interface HeldManifest {
  manifest: ManifestSummary;
  holder?: Holder;
  /** Retires every test that the manifest lacks. */
  prune?: boolean;
}

export interface RecordOptions extends Partial<HeldManifest> {
  /** Defaults to `server` with a holder, `command` with only a manifest, and otherwise `import`. */
  source?: ResultSource;
  /** For an import, that of the environment that it was given. */
  policy?: AlertPolicy;
  evidence?: EvidenceSource;
  /** A recheck, or a run of a schedule beside the main one. It is never the project's latest run. */
  isPartial?: boolean;
}

const sourceOf = ({ source, holder, manifest }: RecordOptions): ResultSource =>
  source ?? (holder ? 'server' : manifest ? 'command' : 'import');

export interface Recorded {
  /** With its failures reclassified using their history. */
  document: Results;
  /** False if the store had this run already. */
  isNew: boolean;
  missingEvidence: string[];
  ignored?: Ignored;
}

export class RunConflict extends InvalidInput {}

export async function recordIn(queries: Queries, given: Results, options: RecordOptions): Promise<Recorded> {
  const { evidence, policy } = options;
  const known = await findRun(queries, given.runId);
  if (known) {
    const document = await readDocument(queries, given.runId);
    if (
      document &&
      document.environment !== given.environment &&
      isSameRun({ ...document, environment: given.environment }, given)
    )
      return recordIn(queries, { ...given, runId: `${given.runId}@${given.environment}` }, options);
    if (!document || !isSameRun(document, given))
      throw new RunConflict(`the store already holds the run "${given.runId}", with other content`);
    if (policy) await changeScope(queries, given, ({ state }) => applyPolicy(state, policy));
    return { document, isNew: false, missingEvidence: await attachEvidence(queries, known.seq, document, evidence) };
  }
  const { document, ignored, summary, at } = await changeScope(queries, given, async (change) => {
    const folded = await foldIn(queries, change, given, options);
    const summary = runSummary(folded.document, sourceOf(options), options.isPartial);
    if (!options.isPartial) noteLatest(change.state, summary, folded.at);
    return { ...folded, summary };
  });
  const run = await insertRun(queries, document, summary, at);
  return { document, ignored, isNew: true, missingEvidence: await attachEvidence(queries, run, document, evidence) };
}

/** Applies a run, or a part of one, to health. Returns it with its failures reclassified using their history. */
export async function foldIn(queries: Queries, change: ScopeChange, given: Results, options: RecordOptions) {
  const { state, now } = change;
  const { manifest, holder } = options;
  const source = sourceOf(options);
  // This process made the run, so the clock that dated it can be compared with the store's.
  const arrival: Arrival = { source, receivedAt: now, skewMs: source === 'import' ? undefined : skewOf(now) };
  if (manifest) await applyManifest(queries, change, { ...options, manifest }, storeTime(given.startedAt, arrival));
  if (source === 'import') addTitles(state, given.requirements, false);
  if (options.policy) applyPolicy(state, options.policy);
  const diagnosed = (result: TestResult): TestResult => {
    const { failure, finishedAt, interrupted, key } = result;
    if (!failure || interrupted) return result;
    const run = { runId: given.runId, revision: given.revision ?? undefined, finishedAt };
    return {
      ...result,
      failure: withHistory(failure, result, run, storeTime(finishedAt, arrival), state.tests.get(key)),
    };
  };
  const document = { ...given, results: given.results.map(diagnosed) };
  await rememberBreaks(queries, given, breaksIn(state, given));
  const ignored = foldRun(state, document, { ...arrival, isPartial: options.isPartial });
  await logEvents(queries, state.head, runEvents(state, document, arrival, ignored), now);
  if (holder && state.watchdog) state.watchdog.heardAt = now;
  change.happenedAt = storeTime(given.finishedAt, arrival);
  return { document, ignored, at: change.happenedAt };
}

/** A small negative skew is only the time that reading the store's clock took, so it counts as zero. */
function skewOf(storeNow: number): number {
  const skewMs = storeNow - Date.now();
  return skewMs < 0 && skewMs > -250 ? 0 : skewMs;
}

export function noteLatest({ head }: ScopeState, latestRun: RunSummary, at: number): void {
  if (at >= (head.latestAt ?? at)) Object.assign(head, { latestRun, latestAt: at });
}

/** False, with nothing changed, for a server's manifest while a newer one is in force. */
export async function applyManifest(
  queries: Queries,
  { state, now }: ScopeChange,
  held: HeldManifest,
  at = now,
): Promise<boolean> {
  const { manifest, holder, prune } = held;
  const { head } = state;
  if (holder) {
    if (await isSuperseded(queries, head.inForce, manifest.hash, holder)) return false;
    head.inForce = heldBy(head.inForce, manifest.hash, holder);
  }
  const fold = () => foldManifest(state, manifest.tests, { at, byServer: holder !== undefined, prune });
  await logEvents(queries, head, listingEvents(state, at, fold), now);
  if (holder || prune) {
    const used = new Set(
      [...state.tests.values()].flatMap((test) => (test.retired === 'gone' ? [] : test.requirement)),
    );
    const kept = [...state.titles].filter(([id]) => used.has(id));
    state.titles.clear();
    addTitles(state, manifest.requirements, true);
    for (const [id, title] of kept) if (!state.titles.has(id)) state.titles.set(id, title);
  } else addTitles(state, manifest.requirements, true);
  // On a served project the server sends the alerts, so a command must not overwrite this.
  if (holder || !state.isServed) head.alertsOff = manifest.alertsOff;
  applyPolicy(state, manifest.alerts, holder !== undefined);
  return true;
}
