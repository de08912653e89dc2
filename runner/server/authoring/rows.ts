/** From the rows of a form to the items of a list. */

import type { FormRows, RowField } from '../../../kinds/definition.ts';
import { jsonOrText } from '../../../manifest-schema/expand/one-line.ts';
import { InvalidInput, problemsOf } from '../../../manifest-schema/problems.ts';
import type { Fields } from '../../values/values.ts';

type Typed = Record<string, string>;

/** The items that were typed at `path[0]`, `path[1]` and so on. Throws `InvalidInput`. */
export function itemsOfRows(path: string, { variants }: FormRows, typed: Typed): unknown[] {
  const items = [];
  for (let at = `${path}[0]`; (variants ? `${at}.${variants.tag}` : at) in typed; at = `${path}[${items.length}]`)
    items.push(variants ? mapAt(at, variants, typed) : valueAt(at, typed));
  return items;
}

/** A row that was forgotten must not pass for empty text, and leaving it out would renumber the rest. */
function valueAt(path: string, typed: Typed): unknown {
  if (!typed[path]) throw new InvalidInput([{ path, message: 'give a value, or "" for empty text' }]);
  return read(path, typed, 'json or text');
}

function mapAt(at: string, { tag, fields }: NonNullable<FormRows['variants']>, typed: Typed): Fields {
  const variant = typed[`${at}.${tag}`] as string;
  const item: Fields = { [tag]: variant };
  for (const field of (Object.hasOwn(fields, variant) && fields[variant]) || []) {
    const names = field.oneOf ? Object.keys(field.oneOf).map((way) => `${field.name}.${way}`) : [field.name];
    for (const name of names) {
      const path = `${at}.${name}`;
      if (!typed[path] && !field.mayBeEmpty) continue;
      const [outer = '', inner] = name.split('.');
      const value = read(path, typed, field.syntax);
      item[outer] = inner ? { ...(item[outer] as Fields), [inner]: value } : value;
    }
  }
  return item;
}

function read(path: string, typed: Typed, syntax: RowField['syntax']): unknown {
  const text = typed[path] ?? '';
  if (syntax === 'words') return text.match(/[^\s,]+/g) ?? [];
  try {
    return syntax ? jsonOrText(text) : text;
  } catch (error) {
    throw new InvalidInput(problemsOf(error).map(({ message }) => ({ path, message })));
  }
}
