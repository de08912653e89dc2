/** What may be shown to a model, be it one that Verdict asks or an agent that asks Verdict. */
import type { Secrets } from '../../../environments/secrets.ts';
import { maskCredentials } from '../../../manifest-schema/credentials.ts';
import { usesKind } from '../../../manifest-schema/steps.ts';
import type { Test, TestResult } from '../../../manifest-schema/types.ts';
import { isObject, mapChildren, typeOf } from '../../values/values.ts';

/** A copy of any value, with no secret and nothing that has the form of a credential. */
export function withoutSecrets<T>(value: T, secrets: Secrets): T {
  const hide = (item: unknown): unknown =>
    typeof item === 'string' ? maskCredentials(secrets.redact(item)) : mapChildren(item, hide);
  return hide(value) as T;
}

/** A value's field names and types, without its data. */
export function shapeOf(value: unknown, depth = 4): unknown {
  if (depth > 0 && Array.isArray(value)) return value.slice(0, 1).map((item) => shapeOf(item, depth - 1));
  if (depth === 0 || !isObject(value)) return `<${typeOf(value)}>`;
  const fields = Object.entries(value).slice(0, 50);
  return Object.fromEntries(fields.map(([name, field]) => [name, shapeOf(field, depth - 1)]));
}

/** PostgreSQL quotes data in most errors, but only names in those of class 42, and nothing if it was never reached. */
const quotesNoData = (message: string, result: TestResult) =>
  result.verdict === 'error' &&
  (/\(42\w{3}\)$/.test(message) || /^(environment|auth)/.test(result.failure?.classification ?? ''));

/** The result of a test that reads a database, with types where the rows' values stood. */
export function withoutRows(result: TestResult, test: Test | undefined): TestResult {
  if (result.verdict === 'skipped' || !(test ? usesKind(test, 'sql') : /sql|flow/.test(result.kind))) return result;
  const { failure, message } = result;
  const isCount = (path: string) => /^(\$\.)?(rowCount|rows\.length|ok|status|durationMs)$/.test(path);
  const assertions = result.assertions?.map(({ path, op, each, passed, step, source, value, actual }) => ({
    // In a flow, a path or a value may have been filled in from a row.
    ...{ path: result.kind === 'flow' ? path.replace(/\[.*/s, '[…]') : path, op, each, passed, step, source },
    value: result.kind === 'flow' && !isCount(path) ? shapeOf(value) : value,
    actual: isCount(path) ? actual : shapeOf(actual, 2),
  }));
  const broken = assertions?.filter(({ passed }) => !passed).map(({ path, op }) => `${path} ${op} does not hold`);
  const told = broken?.join('; ') || `it did not pass${/ \(\w{5}\)$/.exec(message ?? '')?.[0] ?? ''}`;
  return {
    ...result,
    message:
      message &&
      (result.kind === 'sql' && quotesNoData(message, result) ? message : `${told}; table rows are withheld`),
    assertions,
    steps: result.steps?.map(({ index, verdict }) => ({ index, verdict, name: `step ${index + 1}` })),
    subject: result.subject === undefined ? undefined : shapeOf(result.subject, 3),
    evidence: [],
    failure: failure && {
      classification: failure.classification,
      confidence: failure.confidence,
      rerun: failure.rerun,
      paths: failure.paths,
      nextSteps: failure.nextSteps,
    },
  };
}
