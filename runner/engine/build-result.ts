/** The one place where an outcome, with its real values, becomes a result that may be shown and stored. */

import type { Environment } from '../../environments/environment.ts';
import type { HttpRequest } from '../../environments/http/client.ts';
import { hidden, type Secrets } from '../../environments/secrets.ts';
import { operators } from '../../manifest-schema/operators.ts';
import { placeAt } from '../../manifest-schema/origin.ts';
import { placeOf } from '../../manifest-schema/tests.ts';
import type {
  AssertionResult,
  Failure,
  Manifest,
  PathSegments,
  SourcePlace,
  StepResult,
  Test,
  TestResult,
} from '../../manifest-schema/types.ts';
import { describeFailure, preview, stepLabel } from '../assertions/describe.ts';
import type { Judgement } from '../assertions/judge.ts';
import { withSlashes } from '../files/paths.ts';
import { shellWord } from '../process/shell-words.ts';
import { formatDuration } from '../values/duration.ts';
import type { Room } from './budget.ts';
import { classify } from './classify.ts';
import { curlFor } from './curl.ts';
import { replaceDerived } from './derived-secrets.ts';
import { decisiveStep, type Outcome, type StepOutcome } from './outcome.ts';
import { Redactor } from './redactor.ts';

export interface ResultOptions {
  manifest: Manifest;
  environment: Environment;
  verbose?: boolean;
  /** The command that runs this manifest in this environment, without a selection. */
  command: string;
}

/** Fills in a result from each attempt at its test. The last gives the verdict. */
export function buildResult(
  result: TestResult,
  test: Test,
  attempts: Outcome[],
  options: ResultOptions,
  room: Room,
): TestResult {
  const outcome = attempts.at(-1) as Outcome;
  const step = decisiveStep(outcome);
  const builder = new ResultBuilder(test, outcome, options, room);
  result.name = builder.redactor.written(result.name);
  result.verdict = step.verdict;
  result.durationMs = outcome.durationMs;
  result.assertions = builder.assertions;
  if (test.steps[0]?.position !== undefined) result.steps = builder.numberedSteps();
  if (step.verdict !== 'passed') result.message = builder.message();
  if (step.interrupted) result.interrupted = true;
  if (attempts.length > 1) result.attempts = attempts.length;
  if (step.subject && (options.verbose || step.verdict !== 'passed'))
    result.subject = builder.redactor.fields(step.subject, room.subject);
  result.evidence = outcome.evidence;
  if (step.verdict === 'passed' && attempts.length === 1) return withEvidenceNames(result, builder);

  const previous = attempts.at(-2);
  if (step.verdict === 'passed' && previous) {
    result.flaky = true;
    result.evidence = [...previous.evidence, ...outcome.evidence];
  }
  const failed = result.flaky && previous ? new ResultBuilder(test, previous, options, room) : builder;
  if (!step.interrupted) result.source = failed.place();
  const row = !step.interrupted && failed.quoted(placeAt(test.origin?.row));
  if (row) result.row = row;
  result.failure = failed.bundle(result.flaky, previous && !result.flaky && signature(previous) === signature(outcome));
  return withEvidenceNames(result, builder);
}

export const rerunOf = (key: string, { command }: ResultOptions, secrets: Secrets) =>
  `${new Redactor(secrets).written(command)} --key ${shellWord(key)}`;

const bodyOf = (request?: HttpRequest) => request?.withFiles?.shown ?? request?.body;

function withEvidenceNames(result: TestResult, { redactor }: ResultBuilder): TestResult {
  for (const evidence of result.evidence ?? []) evidence.name = redactor.written(evidence.name);
  return result;
}

/** Equal for two attempts that failed in the same way. Numbers in a message, such as times and ids, may differ. */
function signature(outcome: Outcome): string {
  const { verdict, judgements, fault, ending } = decisiveStep(outcome);
  return [
    outcome.decisive,
    verdict,
    ending,
    judgements.map(({ passed }) => passed),
    fault?.message.replace(/\d+/g, ''),
  ].join();
}

class ResultBuilder {
  readonly redactor: Redactor;
  readonly assertions: AssertionResult[] = [];
  readonly #step: StepOutcome;
  /** For each step, its assertions that do not hold. */
  readonly #failing: AssertionResult[][] = [];

  constructor(
    readonly test: Test,
    readonly outcome: Outcome,
    readonly options: ResultOptions,
    readonly room: Room,
  ) {
    this.#step = decisiveStep(outcome);
    this.redactor = new Redactor(outcome.secrets);
    // Matches in a list have lost their field names, and the whole subject repeats its body as text. So learn the secrets.
    const recordsList = outcome.steps.some(({ judgements }) =>
      judgements.some(
        ({ assertion, actual, derivation }) => derivation || Array.isArray(actual) || assertion.path === '$',
      ),
    );
    if (options.verbose || recordsList || this.#step.verdict !== 'passed') {
      this.redactor.learnFrom(
        outcome.steps.map(({ subject, http, request, page }) => [
          http?.sentHeaders,
          { body: bodyOf(http) ?? page?.text },
          request,
          subject,
        ]),
      );
    }
    outcome.steps.forEach(({ judgements }, step) => {
      for (let index = 0; index < judgements.length; index++)
        this.#addAssertion(judgements[index] as Judgement, step, index);
    });
  }

  #addAssertion(
    { assertion, passed, actual: read, reason, item, derivation }: Judgement,
    step: number,
    index: number,
  ): void {
    const { redactor, room } = this;
    const { path, op } = assertion;
    const size = passed ? room.passedValue : room.failedValue;
    const actual = derivation ? replaceDerived(read, derivation, redactor, path, () => hidden) : read;
    const found = redactor.matches(actual, path);
    const shown = redactor.value(found, size, path);
    // Most assertions that hold have found their own value, and nothing in it is hidden or cut.
    const isAsWritten = shown === assertion.value && op === 'equals';
    const result: AssertionResult = {
      path: redactor.written(path),
      op,
      value:
        actual !== read && operators[op].operand === 'any'
          ? hidden
          : isAsWritten
            ? shown
            : redactor.expected(assertion, actual, room.failedValue),
      passed,
      actual: shown,
    };
    this.assertions.push(result);
    if (assertion.each) result.each = true;
    const position = this.test.steps[step]?.position;
    if (position !== undefined) result.step = position;
    if (passed) return;
    const failingItem =
      item !== undefined && `item ${item} is ${preview(redactor.value((found as unknown[])[item], size, path))}`;
    const detail = [failingItem, reason && redactor.text(reason, 1000)].filter(Boolean).join(': ');
    if (detail) result.detail = detail;
    if (assertion.message) result.note = redactor.text(assertion.message);
    result.message = describeFailure(result, item !== undefined);
    result.source = this.#locate([...this.#specPath(step), 'assertions', index, 'path']);
    this.#failing[step] = [...(this.#failing[step] ?? []), result];
  }

  #specPath(step: number): PathSegments {
    return [...(this.test.steps[step]?.path ?? []), 'spec'];
  }

  #locate(segments?: PathSegments) {
    return this.quoted(placeOf(this.test, segments));
  }

  quoted(place?: SourcePlace) {
    const shown = place && { ...place, file: withSlashes(place.file) };
    return shown?.text === undefined ? shown : { ...shown, text: this.redactor.written(shown.text) };
  }

  /** The source line that best explains the failure. */
  place() {
    const { decisive } = this.outcome;
    const inner = this.#innerFailure();
    if (inner) return this.#locate([...this.#specPath(decisive), 'steps', inner.index]);
    return (!this.#step.fault && this.#failing[decisive]?.[0]?.source) || this.#locate(this.test.steps[decisive]?.path);
  }

  /** The kind's own step that stopped the test. An earlier optional one may have failed too. */
  #innerFailure(): StepResult | undefined {
    const last = this.#step.steps?.findLast(({ verdict }) => verdict !== 'skipped');
    return this.#step.fault && last?.verdict !== 'passed' ? last : undefined;
  }

  /** Undefined if an assertion on the status also failed, since its message says more. */
  #fault(index: number): Failure['fault'] {
    const { fault } = this.outcome.steps[index] as StepOutcome;
    if (!fault || (fault.verdict === 'failed' && this.#failing[index]?.[0]?.path === 'status')) return undefined;
    return { message: this.redactor.text(fault.message), code: fault.code && this.redactor.text(fault.code, 200) };
  }

  #stepMessage(index: number): string | undefined {
    const fault = this.#fault(index);
    const [first, ...others] = this.#failing[index] ?? [];
    if (fault) return fault.message + (first ? `; ${first.message}` : '');
    return first && `${first.message}${others.length > 0 ? ` (and ${others.length} more)` : ''}`;
  }

  message(): string {
    const { decisive } = this.outcome;
    const message = this.#stepMessage(decisive) ?? 'it did not pass';
    const step = this.numberedSteps()[decisive];
    return step ? `${stepLabel(step)}: ${message}` : message;
  }

  numberedSteps(): StepResult[] {
    return this.test.steps.flatMap(({ name, kind, position }, index) => {
      const step = this.outcome.steps[index];
      // A test that never started has a single outcome, which belongs to none of its steps.
      if (position === undefined || !step || this.outcome.steps.length === 1) return [];
      const title = name ? this.redactor.written(name) : this.redactor.text(step.call ?? kind, 200);
      return {
        index: position,
        name: title,
        verdict: step.verdict,
        durationMs: step.durationMs,
        message: this.#stepMessage(index),
      };
    });
  }

  bundle(passedOnRetry?: boolean, sameOnRetry?: boolean): Failure {
    const { redactor, test, options, room } = this;
    const { blame, fault, call, target, ending, durationMs, http, subject, page } = this.#step;
    const status = Number(subject?.status);
    const generatedAndBrittle = test.generated && (blame === 'locator' || [400, 404, 409, 422].includes(status));
    const [first] = this.#failing[this.outcome.decisive] ?? [];
    const failure: Failure = {
      ...classify({ blame, passedOnRetry, sameOnRetry, generatedAndBrittle }),
      rerun: rerunOf(test.key, options, this.outcome.secrets),
      call:
        call &&
        `${redactor.text(call, 300)} → ${redactor.written(ending ?? this.#step.verdict)} in ${formatDuration(durationMs)}`,
      target,
      fault: this.#fault(this.outcome.decisive),
      ...this.#failingSteps(),
      expected: first ? first.value : redactor.value(fault?.expected, room.failedValue),
      actual: first
        ? first.actual
        : redactor.value(fault?.actual, room.failedValue, fault?.actual === status ? 'status' : ''),
      paths: options.manifest.requirements?.[test.requirement]?.paths,
    };
    if (passedOnRetry) failure.evidence?.push(`the failed attempt: ${this.message()}`);
    const request = http
      ? { method: http.method, url: http.url.href, headers: http.sentHeaders, body: bodyOf(http) }
      : this.#step.request;
    if (request) failure.request = redactor.fields(request as Record<string, unknown>, room.exchange);
    if (http) failure.curl = curlFor(http, redactor, options.environment, test.steps[this.outcome.decisive]?.spec);
    if (subject && request)
      failure.response = redactor.fields(
        { ...subject, text: subject.body === undefined ? subject.text : undefined },
        room.exchange,
      );
    if (page) {
      failure.page = {
        url: redactor.text(page.url),
        text: redactor.text(page.text, room.pageText),
        html: redactor.text(page.html, room.markup),
        aria: page.aria && redactor.text(page.aria, room.pageText),
        console: redactor.value(page.console, room.failedValue) as string[],
        failedRequests: redactor.value(page.failedRequests, room.failedValue) as string[],
      };
    }
    return failure;
  }

  #failingSteps(): Pick<Failure, 'step' | 'neighbours'> {
    const inner = this.#innerFailure();
    const index = inner?.index ?? this.outcome.decisive;
    const hide = (step: StepResult) => ({
      ...step,
      name: this.redactor.text(step.name, 300),
      message: step.message && this.redactor.text(step.message),
    });
    const steps = inner ? (this.#step.steps ?? []).map(hide) : this.numberedSteps();
    const step = steps.find((candidate) => candidate.index === index);
    return step ? { step, neighbours: steps.filter((other) => Math.abs(other.index - index) === 1) } : {};
  }
}
