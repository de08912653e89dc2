import { forEachString } from '../runner/values/values.ts';
import { checkAssertion, checkPath, type SubjectOwner } from './assertion-rules.ts';
import { credentialIn } from './credentials.ts';
import { flow } from './expand/plain-test.ts';
import { BadPlaceholder, hasPlaceholder, parseTemplate, placeholdersIn, placeholderText } from './placeholders.ts';
import { Findings } from './problems.ts';
import { fixtureKey, noSuchFixture, scopes } from './scopes.ts';
import { addressesOf, isStepRepeatable, writes } from './tests.ts';
import type { Assertion, Fixture, PathSegments, Step, Test } from './types.ts';

const pollsWrite =
  'polling would repeat a call that may change data; poll a read in a later step, or if repeating it does no harm, add "repeatable: true"';

/** What a schema cannot say about one test. Paths start at the test. */
export class TestRules {
  readonly findings = new Findings();
  /** The values of `schema` assertions. Compiling them needs a library that is loaded only then. */
  readonly schemas: { segments: PathSegments; schema: unknown }[] = [];
  readonly #captured: string[] = [];
  /** A fixture's clean-up has those of its set-up. */
  readonly #labels: string[] = [];
  #test!: Test;

  constructor(readonly fixtures: Map<string, Fixture>) {}

  /** Also notes on the test the fixtures that it needs. A later call may read what an earlier one's steps capture. */
  check(test: Test): void {
    this.#test = test;
    this.#labels.push(...test.requires);
    this.#uses(test.written, this.findings);
    if (test.assertions) this.#uses(test.written.spec, this.findings.at('spec'));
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
    this.#uses(spec, findings);
    for (const field in spec) {
      if (field !== 'assertions' && !(ownSteps && field === 'steps')) this.#texts(spec[field], findings, field);
    }
    ownSteps?.forEach(({ step, captures }, index) => {
      this.#texts(step, findings.at('steps'), index);
      if (captures) this.#captured.push(captures);
    });
    if (this.#test.fixtures && this.findings.all.length === 0) this.#noteSent(definition.headers?.(spec));
    if (spec.target && hasPlaceholder(spec.target))
      findings.report(['target'], 'a target is named as it is, without placeholders');
    // A step also has the labels of its flow or fixture.
    definition.check?.(this.#test.assertions ? { ...spec, requires: this.#labels } : spec, findings);
    if (step.target === undefined && addressesOf(step)[0].url === undefined)
      findings.report([], '"spec" needs "target"', { atKey: true, code: 'missing-field', field: 'target' });
    if (spec.allowError && !spec.assertions?.length) {
      const message = 'allowError needs at least one assertion, or any outcome would pass';
      findings.report(['allowError'], message, { code: 'missing-field' });
    }
    this.#assertions(spec.assertions, definition, findings);
  }

  #uses({ uses }: { uses?: string[] }, findings: Findings): void {
    uses?.forEach((name, index) => {
      if (this.fixtures.has(name)) this.#needs(name);
      else findings.report(['uses', index], noSuchFixture(name, this.fixtures));
    });
  }

  #needs(name: string): void {
    const fixture = this.fixtures.get(name);
    const { fixtures = [] } = this.#test;
    if (fixture?.setUp && !fixtures.includes(fixture)) this.#test.fixtures = [...fixtures, fixture];
  }

  #noteSent(headers: unknown): void {
    forEachString(headers, (text) => {
      for (const { scope, key: whole } of placeholdersIn(text)) {
        const [name, key] = fixtureKey(whole);
        if (scope === 'fixture') this.fixtures.get(name)?.sent.add(key);
      }
    });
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
        if (state === 'literal' && hasPlaceholder(text) && parseTemplate(text).some((part) => typeof part !== 'string'))
          state = 'pending';
        for (const placeholder of placeholdersIn(text)) {
          const { scope, key } = placeholder;
          const known = { captured: this.#captured, fixtures: this.fixtures };
          report(scopes.get(scope)?.problem(key, placeholderText(placeholder), known));
          if (scope === 'fixture') this.#needs(fixtureKey(key)[0]);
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
