import { randomUUID } from 'node:crypto';
import { dirname } from 'node:path';
import type { Environment } from '../../environments/environment.ts';
import { manifestHash } from '../../manifest-schema/hash.ts';
import { policyOf, summarize } from '../../manifest-schema/summary.ts';
import type { Manifest, Results, Test, TestResult, Trigger } from '../../manifest-schema/types.ts';
import { blankResult, now } from './blank-result.ts';
import type { Exchange } from './exchanges.ts';
import { Run } from './execution.ts';
import { type PlanOptions, planTests } from './plan.ts';
import { findBatch, findRevision } from './revision.ts';
import { type Selection, selectTests } from './select.ts';

export interface RunOptions extends Selection, Pick<PlanOptions, 'targetNames'> {
  /** The most tests that run at once. By default only each target's own bound applies. */
  concurrency?: number;
  /** Tests of a lower rank start first. */
  rank?: (test: Test) => number;
  /** Default: 30 minutes. */
  deadlineMs?: number;
  /** Further attempts at a test that does not pass. A test that is not safe to repeat gets none. */
  retries?: number;
  failOnFlaky?: boolean;
  failOnSkip?: boolean;
  /** Accepts unexpected skips, such as for an unset variable, which otherwise make the exit code 3. */
  allowSkips?: boolean;
  /** What the shards of one run share, so that no other run's is merged with them. Default: the id of the CI run. */
  batch?: string;
  /** False skips browser tests. */
  browser?: boolean;
  /** Shows the browser, runs one test at a time, and waits at a failure until its window is closed. */
  headed?: boolean;
  /** Keeps a Playwright trace and a picture of each step, for each browser test that does not pass. */
  trace?: boolean;
  /** Lets targets' `setup`, `start` and `teardown` commands run. */
  allowCommands?: boolean;
  runId?: string;
  trigger?: Trigger;
  revision?: string;
  /** Where screenshots and traces are written. Default: `.verdict/artifacts`. */
  artifacts?: string;
  /** Records the subjects of tests that pass, too. */
  verbose?: boolean;
  /** The command line that a failure's `rerun` starts with. */
  command?: string;
  /** Ends the run early, as the deadline does. */
  signal?: AbortSignal;
  onStart?: (tests: Test[]) => void;
  /** Called as each test ends, with its redacted result. */
  onResult?: (result: TestResult) => void;
  /** With `headed`, called with a failure, redacted, as the run begins to wait for its window to be closed. */
  onHold?: (result: TestResult) => void;
  /** Called at the end of the run with each of its HTTP exchanges, redacted. */
  onExchange?: (exchange: Exchange) => void;
  /** Called with a problem that changes no verdict, such as a teardown that failed. */
  onWarning?: (message: string) => void;
}

/** Runs a valid manifest. Throws `InvalidInput`, before anything runs, for a selection or a target that does not fit. */
export async function runManifest(
  manifest: Manifest,
  environment: Environment,
  options: RunOptions = {},
): Promise<Results> {
  const startedAt = now();
  const { tests, shard } = selectTests(manifest.tests, options);
  const plans = planTests(manifest, tests, environment, options);
  const jobs = plans.map((plan) => ({ plan, result: blankResult(plan.test), secretsKnown: Infinity }));
  const runId = options.runId ?? randomUUID();
  const reason = await new Run(manifest, environment, runId, options).execute(jobs);
  const results = jobs.map((job) => job.result);
  return {
    format: 'verdict-results',
    version: 1,
    runId,
    project: manifest.project,
    environment: environment.name,
    revision: options.revision ?? findRevision(dirname(manifest.files?.[0] ?? '.'), environment.variables),
    manifestHash: manifestHash(
      manifest,
      tests === manifest.tests ? results.map((result) => result.specHash) : undefined,
    ),
    trigger: options.trigger ?? 'manual',
    startedAt,
    finishedAt: now(),
    status: reason ? 'incomplete' : 'completed',
    reason,
    ...summarize(results),
    policy: policyOf(options),
    shard: shard && { ...shard, batch: options.batch || findBatch(environment.variables) },
    requirements:
      manifest.requirements &&
      Object.fromEntries(Object.entries(manifest.requirements).map(([id, { title }]) => [id, { title }])),
    results,
  };
}
