import type { Environment } from '../../../environments/environment.ts';
import { fixturesOf, withFixtures, writtenFixtures } from '../../../manifest-schema/fixtures.ts';
import { describeProblem, InvalidInput, problemsOf } from '../../../manifest-schema/problems.ts';
import { writtenSchemas } from '../../../manifest-schema/shared-schemas.ts';
import type { Manifest, Results, Test, TestResult, WrittenTest } from '../../../manifest-schema/types.ts';
import { planTests } from '../../engine/plan.ts';
import { stringifyJson } from '../../values/json.ts';
import { equal, type Fields, fieldsOf, listOf, textIn } from '../../values/values.ts';
import type { Knowledge } from '../knowledge/briefing.ts';
import type { Note } from '../knowledge/notes.ts';
import { withoutGates } from '../knowledge/without-gates.ts';
import { couldChangeData, disabled } from '../safety/effects.ts';
import { checkedModelTest } from '../safety/model-tests.ts';
import { shapeOf, withoutRows, withoutSecrets } from '../safety/outgoing.ts';
import { secretsOf } from '../safety/portability.ts';
import { type Draft, typedForm } from '../writer/drafts.ts';
import { isUntouched } from '../writer/mark.ts';
import type { Change } from '../writer/propose.ts';
import type { SharedParts } from '../writer/shared-parts.ts';
import { dataIn, type Model } from './model.ts';
import { reviewPrompt } from './prompts.ts';
import { weakeningOf } from './weakening.ts';

const mostReviews = 2;

export interface Review {
  key: string;
  /** `refused`: the model's answer is not acted on. `none`: the test was not shown to the model. */
  decision: 'update' | 'keep' | 'disable' | 'refused' | 'none';
  reason: string;
}

interface Case {
  test: Test;
  result: TestResult;
}

/**
 * Asks the model once for each requirement that has red generated tests. The change also counts the reviews.
 * With `onLateFailure`, a failure of the model leaves the reviews that it has given so far.
 */
export async function reviewRed(
  manifest: Manifest,
  results: Results,
  environment: Environment,
  model: Model,
  onLateFailure?: (error: unknown) => void,
  knowledge?: Knowledge,
) {
  const secrets = secretsOf(environment);
  const tests = new Map(manifest.tests.map((test) => [test.key, test]));
  const reviews: Review[] = [];
  const drafts: Draft[] = [];
  const byRequirement = new Map<string, Case[]>();
  for (const result of results.results) {
    const test = tests.get(result.key);
    if (!test?.generated || result.verdict === 'passed' || result.verdict === 'skipped') continue;
    const reason = reasonNotToReview({ test, result });
    if (reason) reviews.push({ key: test.key, decision: 'none', reason });
    else byRequirement.set(test.requirement, [...(byRequirement.get(test.requirement) ?? []), { test, result }]);
  }

  knowledge?.remember(results);
  for (const [id, cases] of byRequirement) {
    const briefing = (await knowledge?.briefing(manifest, { tests: cases.map(({ test }) => test) })) ?? '';
    const shown = stringifyJson(
      withoutSecrets(
        cases.map((one) => describeCase(one, environment)),
        secrets,
      ),
      1,
    );
    const answer = await model(
      reviewPrompt(id, manifest.requirements?.[id] ?? { title: id }, shown + briefing, environment.registry),
    ).catch(onLateFailure);
    if (typeof answer !== 'string') break;
    const data = await dataIn(answer).catch((error) => void problemsOf(error));
    const given = listOf([fieldsOf(data).reviews ?? data].flat());
    for (const [index, one] of cases.entries()) {
      const { key, generated } = one.test;
      const verdict =
        given.find((item) => item.key === key) ?? (given[index]?.key === undefined ? given[index] : undefined) ?? {};
      const reason =
        withoutSecrets(textIn(verdict.reason ?? verdict.why), secrets).slice(0, 500) || 'no reason is given';
      let draft: Draft = { test: typedForm(one.test, environment.registry) };
      try {
        draft = await draftAfter(one, verdict, reason, environment, knowledge?.notes);
        reviews.push({ key, decision: verdict.decision as Review['decision'], reason });
      } catch (error) {
        reviews.push({ key, decision: 'refused', reason: problemsOf(error).map(describeProblem).join('; ') });
      }
      drafts.push({
        ...draft,
        test: { ...draft.test, generated: generated && { ...generated, reviews: (generated.reviews ?? 0) + 1 } },
      });
    }
  }
  const mayReplace = (existing: Test) => equal(existing.written, tests.get(existing.key)?.written);
  const change: Change = { paths: manifest.files ?? [], drafts, mayReplace, registry: manifest.registry };
  return { reviews, change };
}

function reasonNotToReview({ test, result }: Case): string | undefined {
  if (!isUntouched((test.typed as WrittenTest) ?? test.written)) return 'a person has edited it';
  if ((test.generated?.reviews ?? 0) >= mostReviews)
    return 'it has had its two reviews, and stays red until someone looks';
  if (result.interrupted) return 'its run was cut short';
  const isOutage = result.verdict === 'error' && result.failure?.classification === 'environment-failure';
  return isOutage ? 'its target is not working, which says nothing about the test' : undefined;
}

/** A response may be rows of a table, so the model gets its shape, and only single values that an assertion read. */
function describeCase({ test, result }: Case, { registry }: Environment) {
  const { message, failure, assertions = [], subject } = withoutRows(result, test, registry);
  const broken = assertions.filter(({ passed }) => !passed);
  const isSingle = (value: unknown) => typeof value !== 'object' && String(value).length <= 200;
  const { status, body, payload, rows } = fieldsOf(subject);
  const response = body ?? payload;
  return {
    ...{ key: test.key, name: test.name, kind: test.kind, spec: test.written.spec, verdict: result.verdict },
    message: broken.every(({ actual }) => isSingle(actual)) ? message : undefined,
    failedStep: failure?.step && { number: failure.step.index + 1, name: failure.step.name },
    failedAssertions: broken.map(({ path, op, actual }) => ({
      path,
      op,
      actual: isSingle(actual) ? actual : shapeOf(actual),
    })),
    status,
    responseShape: rows ?? (response === undefined ? undefined : shapeOf(response)),
    pageText: failure?.page?.text.slice(0, 8000),
  };
}

/** Throws `InvalidInput` with the reason to refuse. */
async function draftAfter(
  { test, result }: Case,
  verdict: Fields,
  reason: string,
  environment: Environment,
  notes: Note[] = [],
): Promise<Draft> {
  const typed = typedForm(test, environment.registry);
  if (verdict.decision === 'keep') return { test: typed };
  if (verdict.decision === 'disable') return { test: disabled(typed), comment: `disabled in review: ${reason}` };
  if (verdict.decision !== 'update')
    throw new InvalidInput('the answer has no decision on this test: update, keep or disable');

  const updated = await checkedModelTest(
    { ...test.written, spec: verdict.spec ?? fieldsOf(verdict.test).spec },
    environment,
    { fixtures: writtenFixtures(fixturesOf([test])), schemas: writtenSchemas(withFixtures([test])) } as SharedParts,
  );
  // The steps of a note may be added.
  const bare = withoutGates(updated, notes, environment);
  const weakening = weakeningOf(test, bare) && weakeningOf(test, updated);
  const writing = couldChangeData(bare) && !couldChangeData(test) ? 'it could change data' : undefined;
  const objection = weakening ?? objectionTo(updated, { test, result }, environment) ?? writing;
  if (objection) throw new InvalidInput(`the update is not made, as ${objection}`);
  if (!test.typed) return { test: updated.written };
  // What the file's defaults gave the test is still theirs to give.
  const own = Object.entries(updated.written.spec).filter(
    ([name, value]) => name in typed.spec || !equal(value, fieldsOf(test.written.spec)[name]),
  );
  return { test: { ...typed, spec: Object.fromEntries(own) } };
}

function objectionTo(updated: Test, { test, result }: Case, environment: Environment): string | undefined {
  if (Number(fieldsOf(result.subject).status) >= 500 || result.failure?.fault?.code === 'server-error')
    return 'the server failed, and asking it something else would hide that';
  const [old, plan] = [test, updated].flatMap((one) => planTests({ tests: [] }, [one], environment));
  // A server may lack what the worker that ran the test has.
  return plan?.skip && plan.skip.reason !== old?.skip?.reason ? `it would be skipped: ${plan.skip.reason}` : undefined;
}
