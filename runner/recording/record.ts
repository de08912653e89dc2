import type { Environment } from '../../environments/environment.ts';
import type { Manifest, Results, Test } from '../../manifest-schema/types.ts';
import { briefly, deliverAlerts } from '../alerts/deliver.ts';
import { type RunSetup, summarizeManifest } from '../health/manifest-summary.ts';
import type { ActiveRun, Scope } from '../health/types.ts';
import { type StoreAccess, withStore } from '../store/access.ts';
import { newRun } from '../store/active-runs.ts';
import { evidenceFiles } from '../store/evidence-files.ts';
import { failingIn } from '../store/memory.ts';
import { RunConflict } from '../store/recording.ts';
import { openStore, type Store } from '../store/store.ts';
import { withChanges } from './changes.ts';

export interface Recording extends StoreAccess {
  /** A SQLite file or a PostgreSQL URL. */
  store: string;
  manifest: Manifest;
  environment: Environment;
  setup?: RunSetup;
  prune?: boolean;
  keepMs?: number;
}

/** Records a run, and gives it back with its failures classified by their history. Throws if it is not recorded. */
export function recordRun(given: Results, recording: Recording): Promise<Results> {
  const { manifest, environment, setup, prune, variables, warn } = recording;
  return withStore(recording.store, { variables, warn, create: true }, async (store) => {
    const document = await withChanges(given, store, manifest, environment.secrets);
    const options = {
      manifest: summarizeManifest(manifest, environment, setup),
      prune,
      evidence: evidenceFiles(document, ['.']),
    };
    const recorded = await store.activeRuns.end(document, options).catch((error) => {
      // The lease expired while this process was paused, and the run was recorded as crashed. Keep its verdicts anyway.
      if (error instanceof RunConflict) return store.record({ ...document, runId: `${document.runId}-late` }, options);
      throw error;
    });
    if (environment.alerts.off) warn(environment.alerts.off);
    await afterRecording(store, document, recording);
    return recorded?.document ?? document;
  });
}

/** The keys that are red in the store. An error is left for recording to report. */
export const failingBefore = ({ store, manifest, environment, variables }: Recording) =>
  withStore(store, { variables, warn() {}, create: false }, ({ database }) =>
    failingIn(database.read, { project: manifest.project, environment: environment.name }),
  ).catch(() => []);

/**
 * Runs under a lease in the store, so that a run whose process dies counts as crashed. Store errors are ignored here:
 * the run should go ahead, and recording it will report the error.
 */
export async function underLease(
  { store: location, manifest, environment, setup, variables }: Recording,
  about: Pick<ActiveRun, 'runId' | 'trigger'> & { tests: Test[] },
  work: () => Promise<Results>,
): Promise<Results> {
  const [run, terms] = newRun(summarizeManifest(manifest, environment, setup), about, 'command');
  const store = await openStore(location, { variables }).catch(() => undefined);
  const ignore = () => {};
  await store?.activeRuns.begin(run, terms).catch(ignore);
  const timer = setInterval(() => store?.activeRuns.renew([run]).catch(ignore), 3000);
  try {
    return await work();
  } catch (error) {
    await store?.activeRuns.cancel(run.runId).catch(ignore);
    throw error;
  } finally {
    clearInterval(timer);
    await store?.close().catch(ignore);
  }
}

/** Sends alerts and applies retention. The run is already recorded, so a failure here is only a warning. */
export async function afterRecording(
  store: Store,
  scope: Scope,
  { environment, keepMs, warn }: Pick<Recording, 'keepMs' | 'warn'> & { environment?: Environment },
): Promise<void> {
  try {
    const problem = environment && (await deliverAlerts(store.outbox, scope, environment, briefly));
    if (problem) warn(`an alert is not delivered: ${problem}`);
    if (keepMs !== undefined) await store.keepOnly(scope, keepMs);
  } catch (error) {
    warn(`the run is recorded, but then the store failed: ${store.errorText(error)}`);
  }
}
