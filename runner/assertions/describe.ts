import { type Operator, operators } from '../../manifest-schema/operators.ts';
import type { AssertionResult, StepResult } from '../../manifest-schema/types.ts';
import { stringifyJson } from '../values/json.ts';

/** A value on one short line. Only for values that have been redacted: a cut could split a secret. */
export function preview(value: unknown, width = 80): string {
  if (value === undefined) return 'absent';
  const text = stringifyJson(value);
  return text.length <= width ? text : `${text.slice(0, width - 1).toWellFormed()}…`;
}

export const phraseOf = (op: string): string => operators[op as Operator]?.phrase ?? op;

/** `body.total should equal 3, but is "3"`. With `each`, the detail may name the item that fails. */
export function describeFailure(
  { path, op, value, each, actual, note, detail }: AssertionResult,
  isOfItem = false,
): string {
  const operand = value === undefined || op === 'schema' ? '' : ` ${preview(value)}`;
  const finding = isOfItem || (path === '$' && detail) ? detail : `is ${preview(actual)}${detail ? `: ${detail}` : ''}`;
  return `${note ? `${note}: ` : ''}${each ? 'each of ' : ''}${path} should ${phraseOf(op)}${operand}, but ${finding}`;
}

export const stepLabel = ({ index, name }: StepResult) => `step ${index + 1} (${name})`;
