/** The library. Nothing here exits the process, prints unasked or changes a global setting. */

import { dirname } from 'node:path';
import type { Environment } from '../environments/environment.ts';
import { type EnvironmentOptions, readDescription, resolveEnvironment } from '../environments/load.ts';
import type { Specs } from '../kinds/built-in.ts';
import type { Registry } from '../kinds/definition.ts';
import { writtenRoutines } from '../manifest-schema/expand/routines.ts';
import { withFixtures, writtenFixtures } from '../manifest-schema/fixtures.ts';
import { readFromDisk } from '../manifest-schema/input-files.ts';
import * as manifests from '../manifest-schema/load.ts';
import { placeAt } from '../manifest-schema/origin.ts';
import { type Problem, problemsOf } from '../manifest-schema/problems.ts';
import { plainValue } from '../manifest-schema/source/raw-scalar.ts';
import { placeOf, relocate } from '../manifest-schema/tests.ts';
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
export type { Exchange } from './engine/exchanges.ts';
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

/** A manifest with its cases, defaults and routines expanded, and its tests as data, so that a program may read and change them. */
export interface Manifest
  extends Omit<Types.Manifest, 'tests' | 'registry' | 'routines' | 'fixtures' | 'schemas' | 'inputs'>,
    Pick<ManifestFile, 'routines' | 'fixtures' | 'schemas'> {
  tests: Test[];
  /** The files that its tests name, as they were read. */
  inputs?: Types.Manifest['inputs'];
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

/** The tests behind each manifest's `locate`. They know their files, whereas finding a place parses one again. */
const loadedTests = new WeakMap<object, Map<string, Types.Test>>();

/** Reads files, or folders of them, as one manifest. It may have the kinds of the environment's plug-ins. */
export async function loadManifest(paths: string | string[], environment?: Environment): Promise<Manifest> {
  const {
    registry: _,
    tests,
    routines,
    fixtures,
    schemas,
    inputs,
    ...rest
  } = await manifests.loadManifest(paths, environment?.registry ?? builtIn);
  const byKey = new Map(withFixtures(tests).map((test) => [test.key, test]));
  const locate: Manifest['locate'] = ({ key }, path) => {
    const test = byKey.get(key);
    return test && (path?.[0] === 'cases' ? placeAt(test.origin?.row) : placeOf(test, path));
  };
  loadedTests.set(locate, byKey);
  return {
    ...{ ...rest, tests: tests.map(asWritten), locate },
    ...(routines.size > 0 && {
      routines: plainValue(writtenRoutines(routines, 'inner')) as Manifest['routines'],
    }),
    ...(fixtures.size > 0 && { fixtures: writtenFixtures(fixtures.values()) as Manifest['fixtures'] }),
    ...(schemas.size > 0 && { schemas: Object.fromEntries(schemas) }),
    ...(inputs.size > 0 && { inputs }),
  };
}

/** Every problem in a manifest, given as YAML or JSON text or as data. None means that it is valid. */
export async function validateManifest(manifest: unknown, environment?: Environment): Promise<Problem[]> {
  const registry = environment?.registry ?? builtIn;
  const read =
    typeof manifest === 'string' ? manifests.parseManifest(manifest, registry) : manifestOfData(manifest, registry);
  return read.then(() => [], problemsOf);
}

/** Checks a manifest that a program has built, or has changed since `loadManifest` gave it. */
async function manifestOfData(manifest: unknown, registry: Registry): Promise<Types.Manifest> {
  if (!isObject(manifest)) return manifests.manifestFrom(manifest, registry);
  const { files, locate, passedOver: _, inputs, ...data } = manifest as Partial<Manifest>;
  const checked = await manifests.manifestFrom(data, registry, {
    folder: dirname(files?.[0] ?? '.'),
    readFile: (file, folder) => inputs?.get(file.name)?.bytes ?? readFromDisk(file, folder),
  });
  const loaded = locate && loadedTests.get(locate);
  relocate(
    checked,
    (test, path) => locate?.({ ...asWritten(test), key: test.key }, path),
    loaded && (({ key }) => loaded.get(key)?.origin?.source?.file),
  );
  return { ...checked, files };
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
  const checked = await manifestOfData(manifest, environment.registry);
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
