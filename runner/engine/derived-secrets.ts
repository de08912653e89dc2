/**
 * What filters derive from a secret is a secret. To tell which parts those are, the same filters are applied to the
 * input with its secrets hidden: whatever comes out differently depends on one.
 */
import { type Derivation, filtered } from '../../manifest-schema/filters/filters.ts';
import { withoutFilters } from '../../manifest-schema/secret-names.ts';
import { childOf } from '../../manifest-schema/select.ts';
import { equal, isContainer, mapChildren } from '../values/values.ts';
import type { Redactor } from './redactor.ts';

/** What the filters give when they see no secret. Undefined if they give nothing then. */
function controlOf({ input, calls, pieces = [] }: Derivation, redactor: Redactor, path: string): unknown {
  const hide = (value: unknown, name = '') => redactor.value(value, Infinity, name);
  const source = withoutFilters(path);
  let control = hide(redactor.matches(input, source), source);
  // A short secret is not recognised once it is joined to other letters.
  if (equal(control, input) && !equal(hide(pieces), pieces)) return undefined;
  try {
    for (const [index, { name, args }] of calls.entries()) {
      // Decoding may bring a secret to light, and the next filter part it from its name.
      const seen = index > 0 ? hide(control) : control;
      control = filtered(seen, [{ name, args: args.map((arg) => redactor.written(arg)) }]);
    }
    return control;
  } catch {
    return undefined;
  }
}

/** A copy of `output` in which `replace` has replaced each such part. `path` is where the input was read. */
export function replaceDerived(
  output: unknown,
  derivation: Derivation,
  redactor: Redactor,
  path: string,
  replace: (secret: unknown) => unknown,
): unknown {
  if (output === undefined) return output;
  const visit = (part: unknown, other: unknown): unknown => {
    if (equal(part, other) || part === null || typeof part === 'boolean') return part;
    if (isContainer(part)) return mapChildren(part, (child, key) => visit(child, childOf(other, key)));
    // A text that merely holds a secret as it is needs no more than ordinary redaction.
    const isHolder = typeof part === 'string' && typeof other === 'string' && other.length > 40;
    return isHolder && redactor.text(part, Infinity) === other ? part : replace(part);
  };
  return visit(output, controlOf(derivation, redactor, path));
}
