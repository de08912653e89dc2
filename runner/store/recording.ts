/** A run, its evidence, the fold and the alerts, as one transaction writes them. */
import { InvalidInput } from '../../manifest-schema/problems.ts';
import type { Results, TestResult } from '../../manifest-schema/types.ts';
import { withHistory } from '../engine/classify.ts';
import type { InHand } from '../health/catalogue.ts';
import { type Fold, foldManifest, foldRun, historyOf } from '../health/fold.ts';
import type { Lane, RunSummary } from '../health/views.ts';
import {
  attachEvidence,
  type EvidenceSource,
  findRun,
  insertRun,
  isSameRun,
  readDocument,
  runSummary,
} from './runs.ts';
import { addTitles, changeScope, type ScopeState } from './scopes.ts';
import type { Queries } from './tables.ts';

export interface RecordOptions {
  /** The manifest in hand. Without one, the run is an import. */
  manifest?: InHand;
  /** Retires the tests that the manifest lacks. */
  prune?: boolean;
  lane?: Lane;
  evidence?: EvidenceSource;
  /** A server ran it, which shows that its watchdog is alive. */
  byServer?: boolean;
}

export interface Recorded {
  /** With its failures classified in the light of their history. */
  document: Results;
  /** False if the store had this run already. */
  isNew: boolean;
  missingEvidence: string[];
}

export class RunConflict extends InvalidInput {}

export async function recordIn(queries: Queries, given: Results, options: RecordOptions): Promise<Recorded> {
  const { lane = 'local', evidence } = options;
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
    return { document, isNew: false, missingEvidence: await attachEvidence(queries, known.seq, document, evidence) };
  }
  const at = Math.min(Date.parse(given.finishedAt), Date.now());
  const { document, summary } = await changeScope(queries, given, (state) => {
    const document = foldIn(state, given, options);
    const summary = runSummary(document, lane);
    noteLatest(state, summary, at);
    return { document, summary };
  });
  const run = await insertRun(queries, document, summary, at);
  return { document, isNew: true, missingEvidence: await attachEvidence(queries, run, document, evidence) };
}

/** Folds a run, or a part of one, and gives it with its failures classified in the light of their history. */
export function foldIn(state: ScopeState, given: Results, options: RecordOptions): Results {
  const { manifest, prune = false, lane } = options;
  const { head, fold } = state;
  const receivedAt = Date.now();
  // A job's manifest was put in hand when it was booked.
  const imported = manifest || lane === 'fleet' ? undefined : true;
  if (manifest) applyManifest(state, manifest, prune);
  if (imported) addTitles(state, given.requirements, false);
  const document = { ...given, results: given.results.map((result) => diagnosed(result, fold)) };
  foldRun(fold, document, { receivedAt, lane, imported });
  if (options.byServer && head.watchdog) head.watchdog.heardAt = receivedAt;
  return document;
}

export function noteLatest({ head }: ScopeState, latestRun: RunSummary, at: number): void {
  if (at >= (head.latestAt ?? at)) Object.assign(head, { latestRun, latestAt: at });
}

export function applyManifest(state: ScopeState, manifest: InHand, prune: boolean): void {
  foldManifest(state.fold, manifest, prune);
  if (prune) state.titles.clear();
  addTitles(state, manifest.requirements, true);
  if (prune || manifest.hasWebhook) state.head.hasWebhook = manifest.hasWebhook;
}

function diagnosed(result: TestResult, fold: Fold): TestResult {
  if (!result.failure || result.interrupted) return result;
  return { ...result, failure: withHistory(result.failure, historyOf(fold.tests.get(result.key), result)) };
}
