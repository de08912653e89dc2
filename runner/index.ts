/** The library. Nothing here exits the process, prints unasked or changes a global setting. */

import type { Environment } from '../environments/environment.ts';
import { type EnvironmentOptions, readDescription, resolveEnvironment } from '../environments/load.ts';
import type { Specs } from '../kinds/built-in.ts';
import * as manifests from '../manifest-schema/load.ts';
import { type Problem, problemsOf } from '../manifest-schema/problems.ts';
import { placeOf } from '../manifest-schema/tests.ts';
import type * as Types from '../manifest-schema/types.ts';
import { withinLimit } from './engine/budget.ts';
import { type RunOptions as EngineOptions, runManifest } from './engine/run.ts';
import { type LogLevel, openLog, withLogging } from './logging.ts';
import { builtIn } from './registry/built-in.ts';
import { isObject } from './values/values.ts';

export type { Environment, Target, TargetBase } from '../environments/environment.ts';
export type { Element, ElementQuery } from '../kinds/browser/element-format.ts';
export type { BrowserStep } from '../kinds/browser/steps.ts';
export type { KindDefinition, Plugin, TargetDefinition } from '../kinds/definition.ts';
export type { Fault, Kind, Observation, OpenKind, RunContext, StepContext } from '../kinds/kind.ts';
export type { CommonSpec } from '../manifest-schema/formats/specs.ts';
export { InvalidInput } from '../manifest-schema/problems.ts';
export type {
  Assertion,
  AssertionResult,
  Auth,
  Classification,
  EnvironmentFile,
  Evidence,
  Failure,
  Health,
  PathSegments,
  Requirement,
  SourcePlace,
  StepResult,
  TargetDescription,
  Trigger,
  Verdict,
} from '../manifest-schema/types.ts';
export { exitCode } from './health/exit-code.ts';
export { foldHealth } from './health/summary.ts';
export type { HealthReport } from './health/types.ts';
export { stringifyJson } from './values/json.ts';
export { ExactNumber } from './values/numbers.ts';
export type { Problem, Specs };

/** A kind's spec by its name. A plug-in adds its own by merging them into `Specs`. */
type AllSpecs = Specs & { flow: FlowSpec };
type With<Base, Fields> = Omit<Base, keyof Fields> & Fields;
export type StepKind = keyof Specs;
export type TestKind = keyof AllSpecs;
export type Step = { [K in StepKind]: With<Types.WrittenStep, { kind: K; spec: Specs[K] }> }[StepKind];
export type Test = { [K in TestKind]: With<Types.WrittenTest, { kind: K; spec: AllSpecs[K] }> }[TestKind];
export type FlowSpec = With<Types.FlowSpec, { steps: Step[] }>;
export type ManifestFile = With<Types.ManifestFile, { tests: Test[] }>;
export type TestResult = With<Types.TestResult, { kind: TestKind }>;
export type Results = With<Types.Results, { results: TestResult[] }>;

/** A manifest with its tests as they are written, so that a program may read and change them. */
export interface Manifest extends Omit<Types.Manifest, 'tests' | 'registry'> {
  tests: Test[];
  /** Where a test, or a part of it, is written. */
  locate?(test: Test, path?: Types.PathSegments): Types.SourcePlace | undefined;
}

export interface RunOptions extends Omit<EngineOptions, 'targetNames' | 'filter' | 'onStart' | 'onResult'> {
  filter?: (test: Test) => boolean;
  onStart?: (tests: Test[]) => void;
  /** Called as each test ends, with its redacted result. */
  onResult?: (result: TestResult) => void;
  /** Logs to standard error from this level up. Default: nothing is logged. */
  logLevel?: LogLevel;
}

const asWritten = ({ written }: Types.Test) => written as Test;

/** Reads files, or folders of them, as one manifest. It may have the kinds of the environment's plug-ins. */
export async function loadManifest(paths: string | string[], environment?: Environment): Promise<Manifest> {
  const { registry: _, tests, ...rest } = await manifests.loadManifest(paths, environment?.registry ?? builtIn);
  const byKey = new Map(tests.map((test) => [test.key, test]));
  const locate: Manifest['locate'] = ({ key }, path) => {
    const test = byKey.get(key);
    return test && placeOf(test, path);
  };
  return { ...rest, tests: tests.map(asWritten), locate };
}

/** Every problem in a manifest, given as YAML or JSON text or as data. None means that it is valid. */
export async function validateManifest(manifest: unknown, environment?: Environment): Promise<Problem[]> {
  const registry = environment?.registry ?? builtIn;
  const read =
    typeof manifest === 'string'
      ? manifests.parseManifest(manifest, registry)
      : manifests.manifestFrom(dataOf(manifest), registry);
  return read.then(() => [], problemsOf);
}

/** Without what `loadManifest` has added. */
function dataOf(manifest: unknown): unknown {
  if (!isObject(manifest)) return manifest;
  const { files: _files, locate: _locate, passedOver: _passedOver, ...data } = manifest;
  return data;
}

/** Reads an environment description from a file or from data. `${env.NAME}` reads `variables`, by default the process's. */
export async function loadEnvironment(
  from: string | Types.EnvironmentFile,
  options: Partial<EnvironmentOptions> = {},
): Promise<Environment> {
  const { variables = { ...process.env } } = options;
  return resolveEnvironment(await readDescription(from, builtIn), { ...options, variables });
}

/** Runs a manifest as `verdict run` does. Rejects with `InvalidInput` where the command would exit 2. */
export async function run(manifest: Manifest, environment: Environment, options: RunOptions = {}): Promise<Results> {
  // A program may have built the manifest, or changed it since it was loaded.
  const checked = { ...(await manifests.manifestFrom(dataOf(manifest), environment.registry)), files: manifest.files };
  for (const test of checked.tests)
    test.origin = { source: { locate: (path) => manifest.locate?.(asWritten(test), path) }, path: [] };
  const { filter, onStart, logLevel } = options;
  const forEngine: EngineOptions = {
    ...(options as EngineOptions),
    filter: filter && ((test) => filter(asWritten(test))),
    onStart: onStart && ((tests) => onStart(tests.map(asWritten))),
  };
  return withinLimit(
    await runManifest(checked, environment, withLogging(forEngine, await openLog(logLevel))),
  ) as Results;
}
