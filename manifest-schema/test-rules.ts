import { forEachString } from '../runner/values/values.ts';
import { checkAssertion, checkPath, type SubjectOwner } from './assertion-rules.ts';
import { credentialIn } from './credentials.ts';
import { flow } from './expand.ts';
import { BadPlaceholder, hasPlaceholder, placeholdersIn, placeholderText } from './placeholders.ts';
import { Findings } from './problems.ts';
import { scopes } from './scopes.ts';
import { addressesOf, isStepRepeatable, writes } from './tests.ts';
import type { Assertion, PathSegments, Step, Test } from './types.ts';

const pollsWrite =
  'polling would repeat a call that may change data; poll a read in a later step, or if repeating it does no harm, add "repeatable: true"';

/** What a schema cannot say about one test. Paths start at the test. */
export class TestRules {
  readonly findings = new Findings();
  /** The values of `schema` assertions. Compiling them needs a library that is loaded only then. */
  readonly schemas: { segments: PathSegments; schema: unknown }[] = [];
  readonly #captured: string[] = [];

  check(test: Test): void {
    for (const step of test.steps) {
      this.#step(step, this.findings.at(...step.path, 'spec'));
      this.#captures(step);
      if (step.spec.poll && writes(test) && !isStepRepeatable(step))
        this.findings.report([...step.path, 'spec', 'poll'], pollsWrite, { atKey: true });
    }
    if (test.assertions) this.#assertions(test.assertions, flow, this.findings.at('spec'));
    if (test.steps.every((step) => step.always))
      this.findings.report(['spec', 'steps'], 'a flow needs a step that is not clean-up');
  }

  #step(step: Step, findings: Findings): void {
    const { spec, definition } = step;
    const ownSteps = definition.ownSteps?.(spec);
    for (const field in spec) {
      if (field !== 'assertions' && !(ownSteps && field === 'steps')) this.#texts(spec[field], findings, field);
    }
    ownSteps?.forEach(({ step, captures }, index) => {
      this.#texts(step, findings.at('steps'), index);
      if (captures) this.#captured.push(captures);
    });
    if (spec.target && hasPlaceholder(spec.target))
      findings.report(['target'], 'a target is named as it is, without placeholders');
    definition.check?.(spec, findings);
    if (step.target === undefined && addressesOf(step)[0].url === undefined)
      findings.report([], '"spec" needs "target"', { atKey: true, code: 'missing-field', field: 'target' });
    if (spec.allowError && !spec.assertions?.length) {
      const message = 'allowError needs at least one assertion, or any outcome would pass';
      findings.report(['allowError'], message, { code: 'missing-field' });
    }
    this.#assertions(spec.assertions, definition, findings);
  }

  #captures({ capture, definition, path }: Step): void {
    if (!capture) return;
    const findings = this.findings.at(...path, 'capture');
    for (const [name, text] of Object.entries(capture)) {
      const parsed = this.#texts(text, findings, name) === 'malformed' ? undefined : checkPath(text, definition);
      if (typeof parsed === 'string') findings.report([name], parsed);
    }
    this.#captured.push(...Object.keys(capture));
  }

  #assertions(assertions: Assertion[] | undefined, kind: SubjectOwner, spec: Findings): void {
    assertions?.forEach((assertion, index) => {
      const findings = spec.at('assertions', index);
      if (this.#texts(assertion.path, findings, 'path') === 'malformed') return;
      this.#texts(assertion.message, findings, 'message');
      const pending = this.#texts(assertion.value, findings, 'value') !== 'literal';
      checkAssertion(assertion, kind, pending, findings);
      if (assertion.op === 'schema' && !pending)
        this.schemas.push({ segments: [...findings.base, 'value'], schema: assertion.value });
    });
  }

  /** Checks every string in a field for credentials and placeholders. */
  #texts(value: unknown, findings: Findings, field: string | number) {
    const isPlain =
      typeof value === 'string' ? !hasPlaceholder(value) && !credentialIn(value) : typeof value !== 'object';
    if (isPlain) return 'literal';
    let state = 'literal' as 'literal' | 'pending' | 'malformed';
    forEachString(value, (text, inner) => {
      const report = (message?: string) => findings.report([field, ...inner], message);
      const credential = credentialIn(text);
      if (credential)
        report(
          `this is a literal credential (${credential}); put it in the target's secrets, and write \${TARGET.KEY} here`,
        );
      try {
        for (const placeholder of placeholdersIn(text)) {
          if (state === 'literal') state = 'pending';
          const { scope, key } = placeholder;
          report(scopes.get(scope)?.problem(key, placeholderText(placeholder), { captured: this.#captured }));
        }
      } catch (error) {
        if (!(error instanceof BadPlaceholder)) throw error;
        state = 'malformed';
        report(error.message);
      }
    });
    return state;
  }
}
