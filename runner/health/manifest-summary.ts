import type { AlertPolicy, Environment } from '../../environments/environment.ts';
import { findBrowser } from '../../kinds/browser/executable.ts';
import { hashOf, manifestHash } from '../../manifest-schema/hash.ts';
import { asksModel, opensPages } from '../../manifest-schema/tests.ts';
import type { Manifest, Results } from '../../manifest-schema/types.ts';
import { planTests } from '../engine/plan.ts';
import { Redactor } from '../engine/redactor.ts';
import type { RunOptions } from '../engine/run.ts';
import { mainSchedule, timetableOf } from './schedules.ts';
import type { ListedTest } from './state.ts';
import type { Scope } from './types.ts';

/** What health needs of a manifest and its environment. It holds no secret. */
export interface ManifestSummary extends Scope {
  hash: string;
  requirements: Results['requirements'];
  tests: ListedTest[];
  alerts: AlertPolicy;
  /** Why a channel or a heartbeat that the environment has will hear nothing. */
  alertsOff?: string;
}

/** How the manifest's tests are run. */
export type RunSetup = Pick<RunOptions, 'browser' | 'allowCommands'> & { fleet?: boolean };

/** Throws `InvalidInput` if the environment does not fit. */
export function summarizeManifest(manifest: Manifest, environment: Environment, setup: RunSetup = {}): ManifestSummary {
  const redactor = new Redactor(environment.secrets);
  const titles = Object.entries(manifest.requirements ?? {});
  const others = timetableOf(manifest.tests, environment.watchdog).schedules.filter(({ id }) => id !== mainSchedule);
  const scheduleOf = new Map(others.flatMap((schedule) => schedule.tests.map(({ key }) => [key, schedule])));
  let hasBrowser: boolean | undefined;
  const tests = planTests(manifest, manifest.tests, environment, setup).map(({ test, skip }): ListedTest => {
    const enabled = test.enabled !== false;
    const needsBrowser = enabled && opensPages(test);
    // Workers have an environment of their own.
    const byFleet = needsBrowser && setup.fleet;
    if (needsBrowser) hasBrowser ??= setup.browser !== false && findBrowser(environment.variables) !== undefined;
    return {
      key: test.key,
      requirement: test.requirement,
      name: redactor.written(test.name),
      kind: test.kind,
      tags: test.tags,
      specHash: hashOf(test),
      enabled,
      declined: (enabled && !byFleet && skip && !skip.unexpected && !test.required) || undefined,
      lacksBrowser: (needsBrowser && !byFleet && !hasBrowser) || undefined,
      byFleet: byFleet || undefined,
      asksAgent: (!environment.watchdog.agents && asksModel(test)) || undefined,
      schedule: scheduleOf.get(test.key)?.id,
      everyMs: scheduleOf.get(test.key)?.everyMs,
    };
  });
  return {
    project: manifest.project,
    environment: environment.name,
    hash: manifestHash(
      manifest,
      tests.map((test) => test.specHash),
    ),
    alerts: policyOf(environment),
    alertsOff: [environment.alerts.off, environment.watchdog.heartbeatOff].filter(Boolean).join('; ') || undefined,
    requirements: Object.fromEntries(titles.map(([id, { title }]) => [id, { title: redactor.written(title) }])),
    tests,
  };
}

export function policyOf({ alerts: { channels, statusUrl: _, off: __, ...rules } }: Environment): AlertPolicy {
  return { ...rules, channels: channels.map(({ type: _, settings: __, ...recipient }) => recipient) };
}
