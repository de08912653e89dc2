import type { Environment } from '../../environments/environment.ts';
import type { Manifest, Results } from '../../manifest-schema/types.ts';
import { briefly, deliverAlerts } from '../alerts/deliver.ts';
import { inHand } from '../health/catalogue.ts';
import type { Scope } from '../health/views.ts';
import { evidenceFiles } from '../store/evidence-files.ts';
import { causeOf, type Store } from '../store/store.ts';
import { withStore } from './store-access.ts';
import { warn } from './terminal.ts';

export interface Recording {
  /** A SQLite file or a PostgreSQL URL. */
  store: string;
  manifest: Manifest;
  environment: Environment;
  prune?: boolean;
  keepMs?: number;
}

/** Records a run, and gives it back with its failures classified by their history. Throws if it is not recorded. */
export function recordRun(document: Results, recording: Recording): Promise<Results> {
  const { manifest, environment, prune } = recording;
  return withStore(recording.store, { create: true }, async (store) => {
    const evidence = evidenceFiles(document, ['.']);
    const recorded = await store.record(document, { manifest: inHand(manifest, environment), prune, evidence });
    await afterRecording(store, document, recording);
    return recorded.document;
  });
}

/** Sends alerts and applies retention. The run is safe by now, so neither changes an exit code. */
export async function afterRecording(
  store: Store,
  scope: Scope,
  { environment, keepMs }: Partial<Pick<Recording, 'environment' | 'keepMs'>>,
): Promise<void> {
  try {
    const problem = environment && (await deliverAlerts(store.outbox, scope, environment, briefly));
    if (problem) warn(`an alert is not delivered: ${problem}`);
    if (keepMs !== undefined) await store.keepOnly(scope, keepMs);
  } catch (error) {
    warn(`the run is recorded, but then the store failed: ${causeOf(error, store.location)}`);
  }
}
