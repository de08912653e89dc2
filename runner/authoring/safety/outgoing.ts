/** What may be shown to a model, be it one that Verdict asks or an agent that asks Verdict. */
import type { Secrets } from '../../../environments/secrets.ts';
import type { Registry } from '../../../kinds/definition.ts';
import { maskCredentials } from '../../../manifest-schema/credentials.ts';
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

/** Replaces the values of database rows in a result with their types. Without the test, any flow may have read rows. */
export function withoutRows(result: TestResult, test: Test | undefined, { kinds }: Registry): TestResult {
  const { failure, message } = result;
  const own = kinds.get(result.kind);
  const definitions = test?.steps.map(({ definition }) => definition) ?? (own ? [own] : [...kinds.values()]);
  if (result.verdict === 'skipped' || !definitions.some(({ authoring }) => authoring?.isErrorWithoutRows))
    return result;
  const code = failure?.fault?.code ?? '';
  const wasNeverReached = ['environment-failure', 'auth-or-test-data-failure'].includes(failure?.classification ?? '');
  const quotesNoRows =
    own && result.verdict === 'error' && (wasNeverReached || own.authoring?.isErrorWithoutRows?.(code));
  const isCount = (path: string) => /^(\$\.)?(rowCount|rows\.length|ok|status|durationMs)$/.test(path);
  const assertions = result.assertions?.map(({ path, op, each, passed, step, source, value, actual }) => ({
    // After an earlier step, a path or a value may have been filled in from a row.
    ...{ path: result.steps ? path.replace(/\[.*/s, '[…]') : path, op, each, passed, step, source },
    value: result.steps && !isCount(path) ? shapeOf(value) : value,
    actual: isCount(path) ? actual : shapeOf(actual, 2),
  }));
  const broken = assertions?.filter(({ passed }) => !passed).map(({ path, op }) => `${path} ${op} does not hold`);
  const told = broken?.join('; ') || `it did not pass${/^\w{5}$/.test(code) ? ` (${code})` : ''}`;
  return {
    ...result,
    message: message && (quotesNoRows ? message : `${told}; table rows are withheld`),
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
