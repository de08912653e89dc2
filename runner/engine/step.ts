import { targetsFor } from '../../environments/addresses.ts';
import type { Target } from '../../environments/environment.ts';
import type { Blame, Kind, Observation, StepContext } from '../../kinds/kind.ts';
import { parsePath } from '../../manifest-schema/path.ts';
import { isRepeatable, kindFacts, targetNameOf } from '../../manifest-schema/steps.ts';
import type { Assertion, BrowserStep, Specs, Step } from '../../manifest-schema/types.ts';
import { judge } from '../assertions/judge.ts';
import { messageOf, TargetError } from '../errors/target-error.ts';
import { Cancellation, longestTimer, TimedOut } from '../process/cancellation.ts';
import type { StepOutcome } from './outcome.ts';
import { severalTargetsAt } from './plan.ts';
import { noTargetAt } from './skips.ts';
import { fillAssertion, fillBrowserStep, fillSpec } from './substitute.ts';
import type { Captures, TestScope } from './test-scope.ts';

/** The run was stopped by its deadline or a signal. */
export class Interrupted extends Error {}

const blames: Record<TargetError['type'], Blame | undefined> = {
  network: 'environment',
  outage: 'environment',
  login: 'credentials',
  refusal: undefined,
};
const explainMs = 8000;

/** One step: fill, observe, judge and capture, under its timeout. It is also the context that the kind is given. */
export class StepRun implements StepContext {
  target!: Target;
  cancellation = new Cancellation();
  readonly timeoutMs: number;
  call?: string;
  request?: unknown;
  http?: StepContext['http'];
  steps?: StepContext['steps'];
  /** What the step threw, if it did. */
  thrown?: unknown;
  readonly #step: Step;
  readonly #scope: TestScope;
  readonly #kind: Kind<unknown>;
  readonly #poll: Specs['http']['poll'];
  /** Of the latest look. Until the step has ended, its placeholders still read what earlier steps captured. */
  #captures?: Captures;

  constructor(step: Step, scope: TestScope) {
    this.#step = step;
    this.#scope = scope;
    this.#kind = scope.session.kinds.get(step.kind) as Kind<unknown>;
    this.#poll = 'poll' in step.spec ? step.spec.poll : undefined;
    this.timeoutMs =
      step.spec.timeoutMs ?? Math.min(kindFacts[step.kind].timeoutMs + (this.#poll?.forMs ?? 0), longestTimer);
  }

  get captured() {
    return this.#scope.captured;
  }

  get repeatable() {
    const { test } = this.#scope.plan;
    return test.kind !== 'flow' && isRepeatable(test);
  }

  get attempt() {
    return this.#scope.attempt;
  }

  get secrets() {
    return this.#scope.secrets;
  }

  shared<T>(key: string, create: () => T, release?: (resource: T) => unknown): T {
    return this.#scope.shared(key, create, release);
  }

  expand(step: BrowserStep): BrowserStep {
    const filled = fillBrowserStep(step, this.#scope.lookup);
    if (filled.action === 'open' && filled.url !== undefined) this.#targetFor(filled.url);
    return filled;
  }

  async attach(name: string, png: Uint8Array) {
    const evidence = this.#scope.session.keepScreenshot(this.#scope.plan.test.key, name, png);
    this.#scope.evidence.push(evidence);
    return evidence;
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
      // Cut off between two looks, the last one is what explains it.
      if (cancellation.reason && !outcome.subject) outcome = { ...last, ...outcome, judgements: last.judgements };
    }
    clearTimeout(timer);
    withdraw();
    if (this.#captures) Object.assign(this.#scope.captured, this.#captures.values);
    if (this.#poll) outcome.durationMs = Math.round(performance.now() - started);
    if (outcome.verdict !== 'passed' && !outcome.interrupted && this.#kind.explain)
      outcome.page = await this.#explain();
    outcome.call = this.call;
    outcome.request = this.request;
    outcome.http = this.http;
    outcome.steps = this.steps;
    return outcome;
  }

  #mayChange({ verdict }: StepOutcome): boolean {
    const isPassing = this.thrown === undefined || (this.thrown instanceof TargetError && this.thrown.type !== 'login');
    return this.#poll !== undefined && verdict !== 'passed' && isPassing && !this.cancellation.reason;
  }

  async #once(): Promise<StepOutcome> {
    const started = performance.now();
    const step = this.#step;
    const scope = this.#scope;
    this.thrown = undefined;
    let observation: Observation | undefined;
    try {
      if (this.cancellation.reason) throw this.cancellation.reason;
      let spec = scope.plan.hasPlaceholders ? fillSpec(step, scope.lookup) : step.spec;
      // A browser's assertions may read what its steps capture; the others' are for the kind to see too.
      if (step.kind !== 'browser' && scope.plan.hasPlaceholders) spec = { ...spec, assertions: this.#assertions() };
      this.target = this.#targetFor('url' in spec ? spec.url : undefined);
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
      if (step.kind === 'browser' || step.capture) scope.protectCaptures(this.#captures?.values);

      // After a browser step has failed, the page is not the one that the assertions were written for.
      const assertions = step.kind !== 'browser' ? spec.assertions : fault ? undefined : this.#assertions();
      const judging = assertions ? judge(assertions, subject, absences) : [];
      const judgements = judging instanceof Promise ? await scope.session.cancellation.race(judging) : judging;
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

  /** The subject that `allowError` makes of a throw. Anything that is not the target's own refusal is thrown on. */
  #allowed(error: unknown): Observation {
    const { kind, spec } = this.#step;
    if (!('allowError' in spec && spec.allowError && error instanceof TargetError) || this.cancellation.reason) {
      throw this.cancellation.reason ?? error;
    }
    const readsError = () => this.#assertions()?.some(({ path }) => parsePath(path).field === 'error');
    if (kind === 'http' ? error.type !== 'network' || !readsError() : error.type !== 'refusal') throw error;
    const { message, code, durationMs } = error;
    return {
      subject: { ok: false, error: code === undefined ? { message } : { message, code }, durationMs },
      outcome: `refused${code === undefined ? '' : ` (${code})`}`,
      blame: blames[error.type],
    };
  }

  #targetFor(address: string | undefined): Target {
    const { environment } = this.#scope.session;
    const named = environment.targets.get(targetNameOf(this.#step) ?? '');
    if (address === undefined) return named as Target;
    const url = /^https?:\/\//i.test(address) && URL.parse(address);
    if (!url) throw new Error(`"${address}" is not an absolute http:// or https:// URL`);
    const [target, ...others] = targetsFor(environment, url, named);
    if (!target) throw new Error(noTargetAt(url));
    if (others.length > 0) throw new Error(severalTargetsAt(url, [target, ...others]));
    return target;
  }

  #explain() {
    const gather = (limit: Cancellation) => {
      this.cancellation = limit;
      return limit.race(Promise.resolve(this.#kind.explain?.(this)));
    };
    return this.#scope.session.cancellation.within(explainMs, gather).catch(() => undefined);
  }
}

const timeOut = (cancellation: Cancellation, ms: number) =>
  cancellation.cancel(new TimedOut(`timed out after ${ms} ms`));

/** The outcome of a step that threw. */
export function errorOutcome(error: unknown, durationMs = 0): StepOutcome {
  const isRefusal = error instanceof TargetError && error.type === 'refusal' && error.code !== undefined;
  const message = `${messageOf(error)}${isRefusal ? ` (${error.code})` : ''}` || 'an error with no message';
  return {
    verdict: 'error',
    durationMs,
    judgements: [],
    fault: { verdict: 'error', message },
    blame: error instanceof TargetError ? blames[error.type] : undefined,
    interrupted: error instanceof Interrupted || undefined,
  };
}
