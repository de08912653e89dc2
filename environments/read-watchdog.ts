import type { EnvironmentFile } from '../manifest-schema/types.ts';
import type { Resolver } from './resolver.ts';

export interface ScheduleSettings {
  selection: { keys?: string[]; requirements?: string[]; tags?: string[] };
  everyMs: number;
}

export interface WatchdogSettings {
  enabled: boolean;
  everyMs: number;
  afterStartupMs: number;
  afterDeployMs: number;
  agents: boolean;
  schedules: ScheduleSettings[];
  recheckMs?: number;
  /** A secret. */
  heartbeatUrl?: string;
  /** Why a heartbeat that the environment has will not be sent. */
  heartbeatOff?: string;
}

type Written = NonNullable<EnvironmentFile['watchdog']>;

const minute = 60_000;

export function readWatchdog({ watchdog: written = {} }: EnvironmentFile, resolver: Resolver): WatchdogSettings {
  const everyMs = resolver.period(written.every, ['watchdog', 'every']) ?? 15 * minute;
  return {
    enabled: written.enabled ?? true,
    everyMs,
    afterStartupMs: resolver.period(written.afterStartup, ['watchdog', 'afterStartup'], true) ?? 2 * minute,
    afterDeployMs: resolver.period(written.afterDeploy, ['watchdog', 'afterDeploy'], true) ?? 4 * minute,
    agents: written.agents ?? false,
    schedules: (written.schedules ?? []).map(({ every, keys, requirements, tags }, index) => {
      const at = ['watchdog', 'schedules', index];
      if (!(keys || requirements || tags)) resolver.report(at, 'a schedule needs "tags", "requirements" or "keys"');
      return { selection: { keys, requirements, tags }, everyMs: resolver.period(every, [...at, 'every']) ?? everyMs };
    }),
    recheckMs: resolver.period(written.recheck, ['watchdog', 'recheck']),
    ...readHeartbeat(written, resolver),
  };
}

function readHeartbeat({ heartbeatUrl: written, enabled = true }: Written, resolver: Resolver) {
  const { value, unset } = resolver.fill(written, ['watchdog', 'heartbeatUrl']);
  if (unset && enabled)
    return {
      heartbeatOff: `nobody will learn that the watchdog has died, as its heartbeat has no URL: ${unset.reason}`,
    };
  // An empty default turns it off on purpose.
  const heartbeatUrl = value?.trim() || undefined;
  if (heartbeatUrl) resolver.webhook(heartbeatUrl, ['watchdog', 'heartbeatUrl']);
  return { heartbeatUrl };
}
