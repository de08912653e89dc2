import type { AlertPolicy } from '../../environments/environment.ts';
import { maintenanceAt } from '../../environments/maintenance.ts';
import type { Silence } from './alert.ts';
import { covers } from './audience.ts';
import type { HealthState, TestState } from './state.ts';
import type { HealthSummary } from './summary.ts';
import { applyThresholds, isFailing } from './thresholds.ts';

export const defaultPolicy: AlertPolicy = { channels: [], failAfter: 1, recoverAfter: 1, maintenance: [] };

/** What decides a scope's alerts at one moment, whoever reads them. */
export interface Situation {
  state: HealthState & { titles: Map<string, string> };
  summary: HealthSummary;
  now: number;
  /** The tests that are failing, down or flapping, by key. */
  troubled: TestState[];
  isSilenced(test: TestState): boolean;
  inMaintenance: boolean;
  /** When a silence next ends, or maintenance begins or ends. */
  holdsChangeAt: number;
  /** A run is open, and may yet cover the unchecked tests. */
  defersStale?: boolean;
  remindEveryMs?: number;
}

/** Also applies the policy's thresholds to the state's tests. */
export function situationOf(
  given: Pick<Situation, 'state' | 'summary' | 'now' | 'defersStale'>,
  policy = defaultPolicy,
  silences: Silence[] = [],
): Situation {
  applyThresholds(given.state, policy);
  const maintenance = maintenanceAt(policy.maintenance, given.now);
  return {
    ...given,
    troubled: [...given.state.tests.values()]
      .filter((test) => test.down || test.flapping || isFailing(test))
      .sort((a, b) => (a.key < b.key ? -1 : 1)),
    isSilenced: (test) => silences.some((silence) => covers(silence, test)),
    inMaintenance: maintenance.until !== undefined,
    holdsChangeAt: Math.min(maintenance.changesAt, ...silences.map(({ until }) => Date.parse(until))),
    remindEveryMs: policy.remindEveryMs,
  };
}
