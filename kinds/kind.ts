import type { Environment, Target, TargetBase } from '../environments/environment.ts';
import type { HttpClient, HttpRequest } from '../environments/http/client.ts';
import type { Secrets } from '../environments/secrets.ts';
import type { Evidence, Failure, InputFile, Manifest, StepResult } from '../manifest-schema/types.ts';
import type { Cancellation } from '../runner/process/cancellation.ts';

/** A kind turns specs into subjects. It opens once a run; the engine alone skips, times out, judges and redacts. */
export interface Kind<Spec, T extends TargetBase = Target> {
  /** Why no test of this kind can run here, if none can. They are skipped with this reason. */
  unavailable?: string;
  /** Throws when there is nothing to observe; a `TargetError` says more about why than a plain error. */
  observe(spec: Spec, context: StepContext<T>): Promise<Observation>;
  /** Gathers what explains a step that did not pass, while the test's resources are still open. */
  explain?(context: StepContext<T>): Promise<Failure['page']>;
  /** With `headed`, keeps what a failed step shows open for a person. Gives nothing if it shows nothing. Never rejects. */
  hold?(context: StepContext<T>): Promise<void> | undefined;
  close?(): Promise<void>;
}

export type OpenKind<Spec, T extends TargetBase = Target> = (run: RunContext) => Kind<Spec, T> | Promise<Kind<Spec, T>>;

export interface RunContext {
  environment: Environment;
  http: HttpClient;
  /** Whatever is added here is hidden in every output of the run. */
  secrets: Secrets;
  /** A person watches the browser. */
  headed?: boolean;
  /** A test that does not pass is to leave a trace. */
  trace?: boolean;
  /** The manifest's routines, which a target's sign-in may use. */
  routines: Manifest['routines'];
  /** Fires when the run is interrupted. */
  cancellation: Cancellation;
}

export interface StepContext<T extends TargetBase = Target> {
  target: T;
  /** Fires at the step's timeout. The engine stops waiting then; the kind must stop working. */
  cancellation: Cancellation;
  /** `cancellation` as an AbortSignal, for Node's own functions. */
  signal: AbortSignal;
  timeoutMs: number;
  /** `timeoutMs`, or the whole flow's if that is less. */
  shortestTimeoutMs: number;
  /** Whether starting the step afresh can do no harm: it is the test's only one, and the test may be repeated. */
  repeatable: boolean;
  /** The specs of all the test's steps of this kind, with their placeholders unfilled. */
  specs: unknown[];
  /** Which attempt at the test this is, from 1. */
  attempt: number;
  /** The values captured so far in this test. A kind may add to them. */
  captured: Record<string, unknown>;
  /** The fields of the subject that assertions and captures read. A costly field may be left out unless it is here. */
  fieldsRead: string[];
  /** One of the files that the definition's `files` has named. */
  file(name: string): InputFile;
  /** What was asked, for people: `GET api /orders`. Set before calling, so that it outlives a timeout. */
  call?: string;
  request?: unknown;
  /** The request of a kind that speaks HTTP, from which a failure's curl command is written. */
  http?: HttpRequest;
  /** The run's secrets, and those of this test alone. */
  secrets: Secrets;
  /** Hides a value from now on: a short one in this test, and any other in the whole run. */
  keepSecret(value: string): void;
  /** The progress of a kind that has steps of its own, kept current so that it outlives a timeout. */
  steps?: StepResult[];
  /** A resource that the steps of one test share, such as cookies or a page. It is released when the test ends. */
  shared<R>(key: string, create: () => R, release?: (resource: R) => unknown): R;
  /** Fills the placeholders of one of the kind's own steps. That waits until now, as those before it may capture values. */
  fill<Step extends object>(step: Step): Step;
  /** Keeps a PNG as evidence of this test. */
  attach(name: string, png: Uint8Array): Promise<{ path?: string; sha256: string }>;
  /** For evidence that is kept only if the test does not pass. `write` is called when the run ends. */
  attachOnFailure(write: (test: FailedTest) => Promise<Attachment[]>): void;
}

export interface Attachment extends Pick<Evidence, 'type' | 'name' | 'step'> {
  bytes: Uint8Array;
}

export interface FailedTest {
  key: string;
  /** Already redacted. */
  message: string;
  secrets: Secrets;
  /** Redacts a text, and shortens it. The engine cannot do that inside an attachment's bytes. */
  hide(text: string): string;
}

export interface Observation {
  /** What assertions read. Without `durationMs`, the engine adds the time that `observe` took. */
  subject: Record<string, unknown>;
  /** How the call ended, for people: `200`, `3 rows`. */
  outcome?: string;
  /** Set when the observation decides the verdict before any assertion is read. */
  fault?: Fault;
  /** What to suspect if the test fails on this subject. */
  blame?: Blame;
  /** Why a field is absent from the subject, for the assertions that read it. */
  absences?: Record<string, string>;
}

export interface Fault {
  verdict: 'failed' | 'error';
  /** Never shortened by a kind: a cut through a secret would hide it from redaction. */
  message: string;
  /** For programs: the target's own code for it, or `server-error` for a 5xx. */
  code?: string;
  expected?: unknown;
  actual?: unknown;
  blame?: Blame;
}

/** What a failure points at, where the kind can tell. */
export type Blame = 'environment' | 'credentials' | 'locator';
