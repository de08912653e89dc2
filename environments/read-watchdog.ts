import type { EnvironmentFile } from '../manifest-schema/types.ts';
import type { Resolver } from './resolver.ts';

export interface WatchdogSettings {
  enabled: boolean;
  everyMs: number;
  afterStartupMs: number;
  afterDeployMs: number;
  agents: boolean;
}

const minute = 60_000;

export function readWatchdog({ watchdog: written = {} }: EnvironmentFile, resolver: Resolver): WatchdogSettings {
  return {
    enabled: written.enabled ?? true,
    everyMs: resolver.period(written.every, ['watchdog', 'every']) ?? 15 * minute,
    afterStartupMs: resolver.period(written.afterStartup, ['watchdog', 'afterStartup'], true) ?? 2 * minute,
    afterDeployMs: resolver.period(written.afterDeploy, ['watchdog', 'afterDeploy'], true) ?? 4 * minute,
    agents: written.agents ?? false,
  };
}
