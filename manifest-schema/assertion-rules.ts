import { rankOf } from '../runner/values/order.ts';
import { isObject, typeNames } from '../runner/values/values.ts';
import { callProblem } from './filters/filters.ts';
import { operators } from './operators.ts';
import { BadPath, type Path, parsePath, wholeSubject } from './path.ts';
import { endOfPath } from './path-text.ts';
import { patternProblem } from './patterns.ts';
import { hasPlaceholder, parseTemplate } from './placeholders.ts';
import type { Findings } from './problems.ts';
import { chooseFrom } from './suggest.ts';
import type { Assertion } from './types.ts';

/** A kind, or a flow. */
export type SubjectOwner = { name: string; subject: string[] };

/** Why a value cannot go with its operator, if it cannot. */
export function operandProblem({ op, value, flags }: Assertion): string | undefined {
  switch (operators[op]?.operand) {
    case 'ordered':
      return rankOf(value) ? undefined : `${op} needs a number, or an ISO date or time`;
    case 'pattern':
      return typeof value === 'string' ? patternProblem(value, flags) : `${op} needs a pattern as text; quote it`;
    case 'type':
      if (value === null) return 'quote the name of the type: "null"';
      return typeNames.includes(value as string)
        ? undefined
        : `unknown type "${value}"${chooseFrom(String(value), typeNames)}`;
    case 'count':
      return Number.isInteger(value) && Number(value) >= 0 ? undefined : `${op} needs a whole number, 0 or more`;
    case 'list':
      return Array.isArray(value) && value.length > 0 ? undefined : `${op} needs a list with at least one item`;
    case 'schema':
      return isObject(value) || typeof value === 'boolean' ? undefined : 'schema needs a JSON Schema';
    default:
      return undefined;
  }
}

/** The parsed path, or why it is not one that reads this kind's subject. */
export function checkPath(text: string, kind: SubjectOwner): Path | string {
  if (text === wholeSubject) return 'the path $ goes only with the operator schema, in an HTTP test, and without each';
  if (!hasPlaceholder(text)) return checkFilledPath(text, kind);
  const end = endOfPath(text);
  // A placeholder may stand for a name or for a number. One in an argument stays, and is checked when it is filled.
  const filledWith = (sample: string) =>
    checkFilledPath(
      parseTemplate(text.slice(0, end))
        .map((part) => (typeof part === 'string' ? part : sample))
        .join('') + text.slice(end),
      kind,
    );
  const asName = filledWith('x');
  return typeof asName === 'string' ? filledWith('0') : asName;
}

function checkFilledPath(text: string, kind: SubjectOwner): Path | string {
  try {
    const path = parsePath(text);
    const { name, subject } = kind;
    const stray = subject.includes(path.field)
      ? path.filterFields.find((field) => !subject.includes(field))
      : path.field;
    if (stray !== undefined) return `the subject of ${name} has no field "${stray}"${chooseFrom(stray, subject)}`;
    return path.filters?.map((call) => callProblem(call)).find(Boolean) ?? path;
  } catch (error) {
    if (error instanceof BadPath) return `the path is invalid: ${error.message}`;
    throw error;
  }
}

/** Reports what a schema cannot say about one assertion. `pending` tells whether its value waits for a placeholder. */
export function checkAssertion(assertion: Assertion, kind: SubjectOwner, pending: boolean, findings: Findings): void {
  const { op, value, flags, each } = assertion;
  // An unknown operator has been reported by the schema.
  const operand = operators[op]?.operand;
  // Other kinds gather only the fields that a path names.
  const isWhole = assertion.path === wholeSubject && op === 'schema' && kind.name === 'http' && !each;
  const path = isWhole ? parsePath(wholeSubject) : checkPath(assertion.path, kind);
  if (typeof path === 'string') findings.report(['path'], path);
  else if ((op === 'truthy' || op === 'falsy') && path.rest.length > 0 && !path.filters && !each) {
    findings.report(['op'], `this path gives a list of matches, so ${op} needs "each: true"`, {
      code: 'missing-field',
    });
  }
  if (flags !== undefined && operand !== 'pattern')
    findings.report(['flags'], '"flags" goes only with matches and notMatches');
  else if (flags !== undefined && !/^(?!.*(.).*\1)[gimsu]*$/.test(flags))
    findings.report(['flags'], 'the flags are i, m, s and u');
  else if (operand === 'none') {
    if (value !== undefined) findings.report(['value'], `${op} takes no value, and would ignore this one`);
  } else if (value === undefined)
    findings.report(['op'], `${op} needs a "value"`, { code: 'missing-field', field: 'value' });
  else if (!pending) findings.report(['value'], operandProblem(assertion));
}
