import type { Requirement, Test } from './formats/manifest.ts';
import type { SourcePlace } from './formats/results.ts';

export type { BrowserStep, Element, ElementQuery } from './formats/browser-steps.ts';
export type { Auth, EnvironmentFile, TargetDescription } from './formats/environment.ts';
export type { FlowSpec, ManifestFile, Requirement, Step, Test, TestKind } from './formats/manifest.ts';
export type {
  AssertionResult,
  Evidence,
  Failure,
  Results,
  SourcePlace,
  StepResult,
  TestResult,
} from './formats/results.ts';
export type { Assertion, Specs, StepKind } from './formats/specs.ts';
export type { Classification, Health, Trigger, Verdict } from './vocabulary.ts';

/** The way from a document's root to one of its values. */
export type PathSegments = readonly (string | number)[];

/** One or more valid manifest files of one project. */
export interface Manifest {
  project: string;
  requirements?: Record<string, Requirement>;
  ignoredPaths?: string[];
  tests: Test[];
  /** The files it was read from; none for a manifest that a program built. */
  files?: string[];
  /** Files in its folders that were not read as a part of it. */
  passedOver?: string[];
  /** Where a test, or a part of it, is written. */
  locate?(test: Test, segments?: PathSegments): SourcePlace | undefined;
}
