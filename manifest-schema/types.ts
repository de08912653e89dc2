import type { KindDefinition, Registry } from '../kinds/definition.ts';
import type { Requirement, TestLabels, WrittenStep, WrittenTest } from './formats/manifest.ts';
import type { SourcePlace } from './formats/results.ts';
import type { Assertion } from './formats/specs.ts';

export type { Auth, EnvironmentFile, TargetDescription } from './formats/environment.ts';
export type { AnySpec, FlowSpec, ManifestFile, Requirement, WrittenStep, WrittenTest } from './formats/manifest.ts';
export type {
  AssertionResult,
  Evidence,
  Failure,
  Results,
  SourcePlace,
  StepResult,
  TestResult,
} from './formats/results.ts';
export type { Assertion } from './formats/specs.ts';
export type { Classification, Health, Trigger, Verdict } from './vocabulary.ts';

/** The keys and indexes from a document's root to one of its values. */
export type PathSegments = readonly (string | number)[];

/** One or more valid manifest files of one project, expanded. */
export interface Manifest {
  project: string;
  requirements?: Record<string, Requirement>;
  ignoredPaths?: string[];
  tests: Test[];
  /** The definitions that it was read with. */
  registry: Registry;
  /** The files it was read from; none for a manifest that a program built. */
  files?: string[];
  /** Files in its folders that were not read as a part of it. */
  passedOver?: string[];
}

/** A test as it is planned and run: a list of steps, however it was written. */
export interface Test extends TestLabels {
  steps: Step[];
  /** The labels of the test and of all its steps. */
  requires: string[];
  /** A limit on all the steps together. */
  timeoutMs?: number;
  /** Judged after the last step, on what the steps captured. */
  assertions?: Assertion[];
  /** The same test in a manifest's own form. Its hash is taken of this, and a worker is sent this. */
  written: WrittenTest;
  origin?: Origin;
}

export interface Step extends WrittenStep {
  definition: KindDefinition;
  /** The spec's target, or else the kind's default. */
  target?: string;
  /** Its path within the test. */
  path: PathSegments;
  /** Its index in results and messages. A step that is the whole test has none. */
  position?: number;
}

export interface Origin {
  source: { locate(path: PathSegments): SourcePlace | undefined };
  /** The test's path within its source. */
  path: PathSegments;
}
