import type { Operator } from '../../manifest-schema/operators.ts';
import type { AssertionResult } from '../../manifest-schema/types.ts';
import { stringifyJson } from '../values/json.ts';
import { operators } from './operators.ts';

/** A value on one short line. Only for values that have been redacted: a cut could split a secret. */
export function preview(value: unknown, width = 80): string {
  if (value === undefined) return 'absent';
  const text = stringifyJson(value);
  return text.length <= width ? text : `${text.slice(0, width - 1).toWellFormed()}…`;
}

export const phraseOf = (op: string): string => operators[op as Operator]?.[1] ?? op;

/** `body.total should equal 3, but is "3"`. `seen` is the value, or with `each` the item, that fails. */
export function describeFailure(
  { path, op, value, each }: AssertionResult,
  seen: unknown,
  item?: number,
  reason?: string,
): string {
  const expectation = `${each ? 'each of ' : ''}${path} should ${phraseOf(op)}${value === undefined || op === 'schema' ? '' : ` ${preview(value)}`}`;
  const finding = `${item === undefined ? '' : `item ${item} `}is ${preview(seen)}`;
  return `${expectation}, but ${finding}${reason ? `: ${reason}` : ''}`;
}
