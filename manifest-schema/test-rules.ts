import { forEachString } from '../runner/values/values.ts';
import { checkAssertion, checkPath } from './assertion-rules.ts';
import { checkAddress, checkBrowserStep, checkChoice } from './browser-rules.ts';
import { credentialIn } from './credentials.ts';
import { BadPlaceholder, hasPlaceholder, type Placeholder, placeholdersIn, placeholderText } from './placeholders.ts';
import type { Finding } from './problems.ts';
import { isSentOnce, requiredLabels, stepsOf, stepTrail } from './steps.ts';
import { didYouMean } from './suggest.ts';
import type { Assertion, PathSegments, Step, Test, TestKind } from './types.ts';

/** What a schema cannot say about one test. Trails start at the test. */
export class TestRules {
  readonly findings: Finding[] = [];
  /** The values of `schema` assertions. Compiling them needs a library that is loaded only then. */
  readonly schemas: { segments: PathSegments; schema: unknown }[] = [];
  readonly #captured: string[] = [];

  check(test: Test): void {
    stepsOf(test).forEach((step, index) => {
      this.#step(step, stepTrail(test, index));
      if ('poll' in step.spec && step.spec.poll && repeatsWrite(step, test)) {
        this.findings.push({
          segments: [...stepTrail(test, index), 'spec', 'poll'],
          atKey: true,
          message:
            'polling would repeat a call that may change data; poll a read in a later step, or if repeating it does no harm, add "repeatable: true"',
        });
      }
    });
    if (test.kind === 'flow') {
      this.#assertions(test.spec.assertions, 'flow', ['spec']);
      if (test.spec.steps.every((step) => step.always))
        this.#report(['spec', 'steps'], 'a flow needs a step that is not clean-up');
    }
  }

  #report(segments: PathSegments, message: string): void {
    this.findings.push({ segments, message });
  }

  #step(step: Step, at: PathSegments): void {
    const segments = [...at, 'spec'];
    const { spec } = step;
    for (const field in spec) {
      if (field !== 'steps' && field !== 'assertions') this.#texts(spec[field as keyof typeof spec], segments, field);
    }
    if (spec.target && hasPlaceholder(spec.target))
      this.#report([...segments, 'target'], 'a target is named as it is, without placeholders');
    if (step.kind === 'http') {
      checkChoice(spec, ['path', 'url'], true, segments, this.findings);
      checkChoice(spec, ['body', 'form', 'multipart'], false, segments, this.findings);
      checkAddress(step.spec, segments, this.findings);
      if (spec.target === undefined && step.spec.url === undefined) {
        this.findings.push({ segments, atKey: true, message: '"spec" needs "target"' });
      }
    } else if (step.kind === 'sql' && /(?<!\$)\$\{/.test(step.spec.query)) {
      this.#report(
        [...segments, 'query'],
        'a query cannot hold a placeholder; write $1 here, and put the value in "params"',
      );
    } else if (step.kind === 'browser') {
      step.spec.steps.forEach((action, index) => {
        this.#texts(action, [...segments, 'steps'], index);
        checkBrowserStep(action, [...segments, 'steps', index], this.findings);
        if ('as' in action) this.#captured.push(action.as);
      });
    }
    if ('allowError' in spec && spec.allowError && !spec.assertions?.length) {
      this.#report([...segments, 'allowError'], 'allowError needs at least one assertion, or any outcome would pass');
    }
    this.#assertions(spec.assertions, step.kind, segments);
    for (const name in step.capture) {
      const text = step.capture[name] ?? '';
      const path = this.#texts(text, [...at, 'capture'], name) === 'malformed' ? undefined : checkPath(text, step.kind);
      if (typeof path === 'string') this.#report([...at, 'capture', name], path);
    }
    if (step.capture) this.#captured.push(...Object.keys(step.capture));
  }

  #assertions(assertions: Assertion[] | undefined, kind: TestKind, spec: PathSegments): void {
    assertions?.forEach((assertion, index) => {
      const segments = [...spec, 'assertions', index];
      if (this.#texts(assertion.path, segments, 'path') === 'malformed') return;
      this.#texts(assertion.message, segments, 'message');
      const pending = this.#texts(assertion.value, segments, 'value') !== 'literal';
      checkAssertion(assertion, kind, pending, (field, message) => this.#report([...segments, field], message));
      if (assertion.op === 'schema' && !pending)
        this.schemas.push({ segments: [...segments, 'value'], schema: assertion.value });
    });
  }

  /** Checks every string in a field for credentials and placeholders. */
  #texts(value: unknown, parent: PathSegments, field: string | number) {
    const isPlain =
      typeof value === 'string' ? !hasPlaceholder(value) && !credentialIn(value) : typeof value !== 'object';
    if (isPlain) return 'literal';
    let state = 'literal' as 'literal' | 'pending' | 'malformed';
    forEachString(value, (text, inner) => {
      const report = (message?: string) => message && this.#report([...parent, field, ...inner], message);
      const credential = credentialIn(text);
      if (credential)
        report(
          `this is a literal credential (${credential}); put it in the target's secrets, and write \${TARGET.KEY} here`,
        );
      try {
        for (const placeholder of placeholdersIn(text)) {
          if (state === 'literal') state = 'pending';
          report(this.#placeholderProblem(placeholder));
        }
      } catch (error) {
        if (!(error instanceof BadPlaceholder)) throw error;
        state = 'malformed';
        report(error.message);
      }
    });
    return state;
  }

  #placeholderProblem(placeholder: Placeholder): string | undefined {
    const { scope, key } = placeholder;
    const text = placeholderText(placeholder);
    if (scope === 'env') {
      return `a manifest cannot read ${text}; name it in a target's secrets or vars, and write \${TARGET.${key}} here`;
    }
    if (scope === 'run' && key !== 'id') return `${text} is unknown; did you mean \${run.id}?`;
    if (scope === 'captured' && !this.#captured.includes(key)) {
      return `${text} is not captured by an earlier step${didYouMean(key, this.#captured)}`;
    }
    return undefined;
  }
}

/** An endpoint has no method to tell by, so it counts as a write only where its own spec says that. */
const repeatsWrite = (step: Step, test: Test) =>
  step.kind === 'endpoint'
    ? step.spec.requires?.includes('writes') && !step.spec.repeatable
    : isSentOnce(step) && requiredLabels(test).includes('writes');
