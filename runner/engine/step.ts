import { isHttp, targetsFor } from '../../environments/addresses.ts';
import type { Target } from '../../environments/environment.ts';
import type { Kind, Observation, StepContext } from '../../kinds/kind.ts';
import { type Path, parsePath } from '../../manifest-schema/path.ts';
import { addressesOf, defaultTimeoutOf, isRepeatable } from '../../manifest-schema/tests.ts';
import type { AnySpec, Assertion, InputFile, Step } from '../../manifest-schema/types.ts';
import { judge } from '../assertions/judge.ts';
import { TargetError } from '../errors/target-error.ts';
import { Cancellation, longestTimer, TimedOut } from '../process/cancellation.ts';
import { blames, errorOutcome, type StepOutcome } from './outcome.ts';
import { severalTargetsAt } from './plan.ts';
import { noTargetAt } from './skips.ts';
import { fillAssertion, fillOwnStep, fillPath, fillSpec } from './substitute.ts';
import type { Captures, TestScope } from './test-scope.ts';

const explainMs = 8000;

/** One step: fill, observe, judge and capture, under its timeout. It is also the context that the kind is given. */
export class StepRun implements StepContext {
  target!: Target;
  cancellation = new Cancellation();
  readonly timeoutMs: number;
  call?: string;
  request?: unknown;
  steps?: StepContext['steps'];
  /** What the step threw, if it did. */
  thrown?: unknown;
  readonly #step: Step;
  readonly #scope: TestScope;
  readonly #kind: Kind<AnySpec>;
  readonly #poll: AnySpec['poll'];
  /** From the latest poll. They join the scope only when the step ends, so that each poll sees the same placeholders. */
  #captures?: Captures;
  #http?: StepContext['http'];
  /** With their placeholders filled. */
  #filledAssertions?: Assertion[];

  constructor(step: Step, scope: TestScope) {
    this.#step = step;
    this.#scope = scope;
    this.#kind = scope.runState.kinds.get(step.kind) as Kind<AnySpec>;
    this.#poll = step.spec.poll;
    this.timeoutMs =
      step.spec.timeoutMs ?? Math.min(defaultTimeoutOf(step.definition) + (this.#poll?.forMs ?? 0), longestTimer);
  }

  get shortestTimeoutMs() {
    return Math.min(this.timeoutMs, this.#scope.plan.test.timeoutMs ?? Infinity);
  }

  get captured() {
    return this.#scope.captured;
  }

  get http() {
    return this.#http;
  }

  set http(request) {
    this.#http = request;
    if (request) this.#scope.runState.exchanges?.own(request, this.#scope);
  }

  get fieldsRead() {
    const fields: string[] = [];
    const { capture } = this.#step;
    const add = ({ field, filterFields }: Path) => {
      fields.push(field);
      for (const other of filterFields) fields.push(other);
    };
    for (const { path } of this.#filledAssertions ?? []) add(parsePath(path));
    for (const name in capture) add(parsePath(fillPath(capture[name] as string, this.#scope.lookup)));
    return fields;
  }

  file(name: string): InputFile {
    const file = this.#scope.plan.test.files?.get(name);
    if (!file) throw new Error(`the file "${name}" is not named by the manifest; a placeholder cannot give one`);
    return file;
  }

  get repeatable() {
    const { test } = this.#scope.plan;
    return test.steps.length === 1 && isRepeatable(test);
  }

  get specs() {
    return this.#scope.plan.test.steps.filter(({ kind }) => kind === this.#step.kind).map(({ spec }) => spec);
  }

  get signal() {
    const controller = new AbortController();
    this.cancellation.listen((reason) => controller.abort(reason));
    return controller.signal;
  }

  get attempt() {
    return this.#scope.attempt;
  }

  get secrets() {
    return this.#scope.secrets;
  }

  keepSecret(value: string): void {
    this.#scope.keepSecret(value);
  }

  shared<T>(key: string, create: () => T, release?: (resource: T) => unknown): T {
    return this.#scope.shared(key, create, release);
  }

  fill<Own extends object>(own: Own): Own {
    const { definition } = this.#step;
    const spec = fillOwnStep(definition, own, this.#scope.lookup, this.#scope.runState.environment.registry);
    // Throws unless exactly one target is on the origin of the address.
    for (const { url } of definition.addresses?.(spec) ?? []) this.#targetFor(url);
    return spec.steps[0] as Own;
  }

  async attach(name: string, png: Uint8Array) {
    const evidence = this.#scope.runState.evidence.keep(this.#scope.plan.test.key, {
      type: 'screenshot',
      name,
      bytes: png,
    });
    this.#scope.evidence.push(evidence);
    return evidence;
  }

  attachOnFailure(write: Parameters<StepContext['attachOnFailure']>[0]): void {
    this.#scope.onFailure = [...(this.#scope.onFailure ?? []), write];
  }

  /** Waits out `delayMs`. It is apart from `run`, as the grace that lets a write finish is not for one that has not begun. */
  delay(until: Cancellation): Promise<void> {
    return until.sleep(this.#step.spec.delayMs ?? 0).catch(() => {});
  }

  /** Never rejects. `outer` stops it early: the flow's timeout, or the end of the run. */
  async run(outer: Cancellation): Promise<StepOutcome> {
    const { cancellation, timeoutMs } = this;
    const started = performance.now();
    const withdraw = outer.listen((reason) => cancellation.cancel(reason));
    const timer = setTimeout(timeOut, timeoutMs, cancellation, timeoutMs);
    let outcome = await this.#once();
    for (const end = started + (this.#poll?.forMs ?? 0); this.#mayChange(outcome) && performance.now() < end; ) {
      const last = outcome;
      await cancellation.sleep(Math.min(this.#poll?.everyMs ?? 250, end - performance.now())).catch(() => {});
      outcome = await this.#once();
      // If a timeout cut this poll short, report what the previous one saw.
      if (cancellation.reason && !outcome.subject) outcome = { ...last, ...outcome, judgements: last.judgements };
    }
    clearTimeout(timer);
    withdraw();
    if (this.#captures) Object.assign(this.#scope.captured, this.#captures.values);
    if (this.#poll) outcome.durationMs = Math.round(performance.now() - started);
    if (outcome.verdict !== 'passed' && !outcome.interrupted && this.#kind.explain)
      outcome.page = await this.#explain();
    outcome.call = this.call;
    outcome.target = this.target?.name;
    outcome.request = this.request;
    outcome.http = this.http;
    outcome.steps = this.steps;
    if (outcome.verdict !== 'passed' && !outcome.interrupted && this.#scope.runState.headed) await this.#hold(outcome);
    return outcome;
  }

  #mayChange({ verdict }: StepOutcome): boolean {
    const isTransient =
      this.thrown === undefined || (this.thrown instanceof TargetError && this.thrown.type !== 'login');
    return this.#poll !== undefined && verdict !== 'passed' && isTransient && !this.cancellation.reason;
  }

  async #once(): Promise<StepOutcome> {
    const started = performance.now();
    const step = this.#step;
    const scope = this.#scope;
    this.thrown = undefined;
    let observation: Observation | undefined;
    try {
      if (this.cancellation.reason) throw this.cancellation.reason;
      const { hasPlaceholders } = scope.plan;
      let spec = hasPlaceholders ? fillSpec(step, scope.lookup, scope.runState.environment.registry) : step.spec;
      // Fill assertions now, so that the kind sees them, unless they may read what the kind's own steps will capture.
      const hasOwnSteps = step.definition.ownSteps !== undefined;
      if (hasPlaceholders && !hasOwnSteps) spec = { ...spec, assertions: this.#assertions() };
      this.#filledAssertions = hasOwnSteps ? undefined : spec.assertions;
      this.target = this.#targetFor(spec.url === undefined ? undefined : addressesOf({ ...step, spec })[0].url);
      try {
        observation = await this.cancellation.race(this.#kind.observe(spec, this));
      } catch (error) {
        observation = this.#allowed(error);
      }
      const { subject, fault, absences } = observation;
      subject.durationMs ??= Math.round(performance.now() - started);
      // Before judging, so that a token is known to be one even if this step goes on to fail.
      this.#captures = step.capture && scope.readCaptures(step, subject);
      const uncaptured = this.#captures?.problem;
      if (hasOwnSteps || step.capture) scope.protectCaptures(this.#captures?.values);

      // After one of its own steps has failed, the subject is not the one that the assertions were written for.
      const assertions = !hasOwnSteps ? spec.assertions : fault ? undefined : this.#assertions();
      const judging = assertions ? judge(assertions, subject, absences, scope.plan.test.schemas) : [];
      const judgements = judging instanceof Promise ? await scope.runState.cancellation.race(judging) : judging;
      const holds = judgements.every((judgement) => judgement.passed);
      const cause = fault ?? (holds && uncaptured ? { verdict: 'failed' as const, message: uncaptured } : undefined);
      return {
        verdict: cause?.verdict ?? (holds ? 'passed' : 'failed'),
        durationMs: subject.durationMs as number,
        judgements,
        subject,
        fault: cause,
        blame: cause?.blame ?? observation.blame,
        ending: observation.outcome,
        emptyList: holds && !fault && subject.ok !== false ? this.#captures?.emptyList : undefined,
      };
    } catch (error) {
      this.thrown = error;
      const outcome = errorOutcome(error, Math.round(performance.now() - started));
      return observation ? { ...outcome, subject: observation.subject } : outcome;
    }
  }

  #assertions(): Assertion[] | undefined {
    return this.#step.spec.assertions?.map((assertion) => fillAssertion(assertion, this.#scope.lookup));
  }

  /** The subject that `allowError` makes of a throw. An error that the kind does not allow is thrown on. */
  #allowed(error: unknown): Observation {
    const { spec, definition } = this.#step;
    if (this.cancellation.reason) throw this.cancellation.reason;
    if (!(spec.allowError && error instanceof TargetError && definition.allowError?.(error, this.#assertions() ?? [])))
      throw error;
    const { message, code, durationMs } = error;
    return {
      subject: { ok: false, error: code === undefined ? { message } : { message, code }, durationMs },
      outcome: `refused${code === undefined ? '' : ` (${code})`}`,
      blame: blames[error.type],
    };
  }

  #targetFor(address: string | undefined): Target {
    const { environment } = this.#scope.runState;
    const named = environment.targets.get(this.#step.target ?? '');
    if (address === undefined) return named as Target;
    const url = isHttp(address) && URL.parse(address);
    if (!url) throw new Error(`"${address}" is not an absolute http:// or https:// URL`);
    const [target, ...others] = targetsFor(environment, url, named);
    if (!target) throw new Error(noTargetAt(url));
    if (others.length > 0) throw new Error(severalTargetsAt(url, [target, ...others]));
    return target;
  }

  /** Shows the failure as it stands, and waits while a person looks at what the kind keeps open. */
  async #hold(outcome: StepOutcome): Promise<void> {
    const held = this.#kind.hold?.(this);
    if (!held) return;
    const { plan, runState, evidence, secrets } = this.#scope;
    const decisive = plan.test.steps.indexOf(this.#step);
    const steps = plan.test.steps.map(
      (_, index): StepOutcome => (index === decisive ? outcome : { verdict: 'skipped', durationMs: 0, judgements: [] }),
    );
    runState.onHold?.(plan.test, { steps, decisive, durationMs: outcome.durationMs, evidence, secrets });
    await held;
  }

  #explain() {
    const gather = (limit: Cancellation) => {
      this.cancellation = limit;
      return limit.race(Promise.resolve(this.#kind.explain?.(this)));
    };
    return this.#scope.runState.cancellation.within(explainMs, gather).catch(() => undefined);
  }
}

const timeOut = (cancellation: Cancellation, ms: number) =>
  cancellation.cancel(new TimedOut(`timed out after ${ms} ms`));
