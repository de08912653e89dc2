import type { KindDefinition, Registry } from '../kinds/definition.ts';
import type { Routine } from './expand/routines.ts';
import type { Requirement, TestLabels, WrittenStep, WrittenTest } from './formats/manifest.ts';
import type { Assertion } from './formats/specs.ts';
import type { InputFile } from './input-files.ts';
import type { Origin } from './origin.ts';
import type { Schemas } from './shared-schemas.ts';

export type { Auth, EnvironmentFile, TargetDescription } from './formats/environment.ts';
export type { AnySpec, FlowSpec, ManifestFile, Requirement, WrittenStep, WrittenTest } from './formats/manifest.ts';
export type {
  AssertionResult,
  Changes,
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
  routines: Map<string, Routine>;
  fixtures: Map<string, Fixture>;
  schemas: Schemas;
  /** The files that its tests name, by name. */
  inputs: Map<string, InputFile>;
  /** The definitions that it was read with. */
  registry: Registry;
  /** The files it was read from; none for a manifest that a program built. */
  files?: string[];
  /** Files in its folders that were not read as a part of it. */
  passedOver?: string[];
}

/** A test as it is planned and run: a list of steps, however it was written. */
export interface Test extends Omit<TestLabels, 'cases' | 'uses'> {
  steps: Step[];
  /** The labels of the test and of all its steps. */
  requires: string[];
  /** A limit on all the steps together. */
  timeoutMs?: number;
  /** Judged after the last step, on what the steps captured. */
  assertions?: Assertion[];
  /** The same test in a manifest's own form, without cases, defaults or routines. A worker is sent this. */
  written: WrittenTest;
  /** The test as it is typed in its file, if expanding has changed it. A case has none. */
  typed?: Record<string, unknown>;
  /** The fixtures that it reads or uses itself. */
  fixtures?: Fixture[];
  files?: Map<string, InputFile>;
  /** The shared schemas that its assertions reach. */
  schemas?: Schemas;
  /** Set where fixtures, schemas or files count in it. See `hashOf`. */
  hash?: string;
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

/** Steps that run once for all the tests that need them. */
export interface Fixture {
  name: string;
  setUp: Test;
  cleanUp?: Test;
  /** The names that its steps capture. */
  captures: string[];
  /** Those of them that some step sends in a header, which makes them secrets. */
  sent: Set<string>;
  skipIfEmpty?: boolean;
  sharesCookies?: boolean;
  hash: string;
}

export type { InputFile, Origin, Routine };
