/**
 * What filters derive from a secret is a secret. To tell which parts those are, the same filters are applied to the
 * input with its secrets hidden: whatever comes out differently depends on one.
 */
import { FilterError } from '../../manifest-schema/filters/definition.ts';
import { type Derivation, filtered } from '../../manifest-schema/filters/filters.ts';
import { childOf } from '../../manifest-schema/select.ts';
import { equal, isObject, mapChildren } from '../values/values.ts';
import type { Redactor } from './redactor.ts';

/** A copy of `output` in which `replace` has replaced each such part. `path` is where the input was read. */
export function replaceDerived(
  output: unknown,
  { input, calls }: Derivation,
  redactor: Redactor,
  path: string,
  replace: (secret: unknown) => unknown,
): unknown {
  if (output === undefined) return output;
  const hiddenInput = redactor.value(input, Infinity, path);
  const hiddenCalls = calls.map(({ name, args }) => ({ name, args: args.map((arg) => redactor.written(arg)) }));
  if (equal(hiddenInput, input) && equal(hiddenCalls, calls)) return output;
  let control: unknown;
  try {
    control = filtered(hiddenInput, hiddenCalls);
  } catch (error) {
    if (!(error instanceof FilterError)) throw error;
  }
  const visit = (part: unknown, other: unknown): unknown => {
    if (equal(part, other) || part === null || typeof part === 'boolean') return part;
    if (Array.isArray(part) || isObject(part))
      return mapChildren(part, (child, key) => visit(child, childOf(other, key)));
    // A text that merely holds a secret as it is needs no more than ordinary redaction.
    return typeof part === 'string' &&
      redactor.text(part, Infinity) === other &&
      part !== other &&
      String(other).length > 40
      ? part
      : replace(part);
  };
  return visit(output, control);
}
