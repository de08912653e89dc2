/** What JavaScript makes of a value that it converts, as in `==` and `>`, said in schemas. */
import type { Fields } from '../../../values/values.ts';
import { through } from '../../convert/references.ts';
import { escapeRegex } from '../../safety/text.ts';

/** The usual values that are `==` to a text, a number or a boolean. */
export function alikeOf(value: unknown): unknown[] {
  const kin = [value, String(value), Number(value), String(Number(value)), '', true, false, []];
  // biome-ignore lint/suspicious/noDoubleEquals: it is what the script says
  return [...new Set(kin)].filter((one) => one == value);
}

/** The same for a variable: as it is, as text, and as a number if it is one. */
export const alikeOfVariable = (text: string) => [
  text,
  through(text, 'string'),
  through(`${text} "${text}"`, String.raw`regex("^-?(?:0|[1-9]\d*)(?:\.\d+)?(?= \")|\".*\"$") | json`),
];

/** All that may be `==` to it, such as `[7]` and `"07.0"` for 7. */
export function perhapsAlike(value: unknown): Fields {
  const list = { type: 'array', ...(!String(value).includes(',') && { maxItems: 1 }) };
  if (typeof value === 'string') return { anyOf: [{ enum: alikeOf(value) }, list] };
  const digits = escapeRegex(String(Math.abs(Number(value))).replace(/^0/, ''));
  const decimal = `[-+]?0*${digits}${Number.isInteger(Number(value)) ? String.raw`(\.0*)?` : '0*'}`;
  const pattern = String.raw`^\s*(${decimal}|[-+]?[\d.]+[eE][-+]?\d+|0[xXoObB]\w+)\s*$`;
  return { anyOf: [{ enum: alikeOf(value) }, list, { type: 'string', pattern }] };
}

/** All that may be in an order with a number. `holds` is asked about 0 and 1, for which null and the booleans stand. */
export function perhapsOrdered(schema: Fields, holds: (value: number) => boolean): Fields {
  const others = [null, false, true].filter((one) => holds(Number(one)));
  return { anyOf: [schema, { type: ['string', 'array'] }, ...(others.length > 0 ? [{ enum: others }] : [])] };
}

/** What is surely a number to `isNaN`, and what may be one. */
export const numeric = { type: ['number', 'string'], pattern: String.raw`^-?\d+(\.\d+)?$` };
export const perhapsNumeric = { not: { anyOf: [{ type: 'object' }, { type: 'string', pattern: '^[A-HJ-Za-z]' }] } };

/** Of a value as text. JavaScript writes a list without its brackets. */
export const orAList = (schema: Fields) => ({ anyOf: [schema, { type: 'string', pattern: String.raw`^\[` }] });

export const inAnyCase = (text: string) =>
  escapeRegex(text).replace(/\p{Ll}/gu, (letter) =>
    letter.toUpperCase().length === 1 ? `[${letter}${letter.toUpperCase()}]` : letter,
  );

/** A pattern that means the same without the flag `i`, if it is simple enough. */
export const ignoringCase = (source: string) =>
  /^(\\[\Wbdsw]|\(\?:|[ -'*-Z^-~)]|\((?!\?))*$/.test(source)
    ? source.replace(/\\.|[a-z]/gi, (one) => (one.length > 1 ? one : inAnyCase(one.toLowerCase())))
    : undefined;
