import { setTimeout as sleep } from 'node:timers/promises';
import type { Model } from '../../authoring/model/model.ts';
import { reviewRed } from '../../authoring/model/review.ts';
import { headlineOf } from '../../reports/headline.ts';
import type { Store } from '../../store/store.ts';
import type { ServedProject } from '../project.ts';

/** Waits for a run of new tests, and has the red ones reviewed. Nothing is written. */
export async function reviewRun(store: Store, served: ServedProject, runId: string, model: Model, signal: AbortSignal) {
  const { manifest, environment } = served.snapshot;
  while ((await store.activeRuns.list(runId)).length > 0) await sleep(300, undefined, { signal, ref: false });
  const results = await store.document(runId);
  if (!results) throw new Error('the run of the new tests was not recorded, so they got no review');
  const { reviews, change } = await reviewRed(manifest, results, environment, model);
  const notes = reviews.map(
    ({ key, decision, reason }) => `${key}: ${decision === 'none' ? 'no review' : decision}: ${reason}`,
  );
  return {
    change,
    notes: [`The run of the new tests: ${results.reason ?? headlineOf(results).word.toLowerCase()}`, ...notes],
  };
}
