/** A query or a body as fields where those send the same bytes, and otherwise as its own text. Neither keeps a credential. */
import { unescape as percentDecode } from 'node:querystring';
import { jsonIn } from '../../../environments/http/body.ts';
import { encodeFields, type FormFields } from '../../../environments/http/encode.ts';
import { asText, stringifyJson } from '../../values/json.ts';
import { isNumeric } from '../../values/numbers.ts';
import { mapChildren } from '../../values/values.ts';
import { literal } from '../safety/text.ts';
import { variables } from './markers.ts';

/** Gives foreign data with a placeholder for each credential in it. */
export type Protect = <T>(value: T) => T;

/** The fields that encode to this very text, if there are such. `space` is how a space is sent. */
export function exactFields(text: string, space: '+' | '%20'): FormFields | undefined {
  const lists = new Map<string, string[]>();
  for (const [name, value] of new URLSearchParams(text)) {
    if (name.includes('\0')) return undefined;
    lists.get(name)?.push(value) ?? lists.set(name, [value]);
  }
  const fields = Object.fromEntries(Array.from(lists, ([name, all]) => [name, all.length === 1 ? String(all) : all]));
  return text && encodeFields(fields).replaceAll('+', space) === text.replaceAll('\0', '%00') ? fields : undefined;
}

const decoded = (text: string) => percentDecode(text.replaceAll('+', ' '));
/** Splits a template into its text and, between, its placeholders. */
const placeholders = /((?<!\$)\$\{[^}]*\})/;

/** `name=value&…` as a template. `fill` gives the placeholders of variables. */
export function pairsText(text: string, protect: Protect, fill: (text: string) => string): string {
  const encoding = (placeholder: string) => `${placeholder.slice(0, -1)} | urlEncode}`;
  const pairOf = (pair: string) => {
    const [, name = '', sign = '', value = ''] = /^(?:([^=]*)(=))?(.*)$/s.exec(pair) ?? [];
    const [safe = ''] = Object.values(protect({ [decoded(name)]: decoded(value) }));
    const encode = (piece: string) => encodeURIComponent(piece.replaceAll('$${', () => '${').toWellFormed());
    const kept =
      safe === literal(decoded(value))
        ? literal(value)
        : safe
            .split(placeholders)
            .map((piece, index) => (index % 2 ? encoding(piece) : encode(piece)))
            .join('');
    return protect(name) + sign + (sign ? kept.replace(variables, (marker) => encoding(fill(marker))) : kept);
  };
  return text.split('&').map(pairOf).join('&');
}

const jsonString = String.raw`"(?:[^"\\]|\\.)*"`;
const jsonPieces = new RegExp(String.raw`${jsonString}(\s*:)?|\0\w+\0|-?\d[\d.eE+-]*`, 'gs');
const spacing = new RegExp(String.raw`(${jsonString})|\s+`, 'gs');
export const withoutLayout = (json: string) => json.replace(spacing, '$1');
const escapingMarkers = (text: string) => text.replaceAll('\0', '\\u0000');

/** Undefined if the text is not a JSON object or list. Unless `isExact`, fields may lose the spaces between them. */
export function jsonBody(text: string, protect: Protect, isExact?: boolean): unknown {
  if (!/^\s*[[{]/.test(text)) return undefined;
  const outline = text.replace(jsonPieces, (piece) => (piece[0] === '\0' ? 'null' : escapingMarkers(piece)));
  const json = jsonIn(outline, 'body');
  if (json === undefined) return undefined;
  const safe = protect(json);
  const hidden = new Map<string, string>();
  let hidesNumber = false;
  const compare = (given: unknown, kept: unknown): unknown => {
    if (typeof kept !== 'string') return mapChildren(given, (child, key) => compare(child, Object(kept)[key]));
    hidesNumber ||= isNumeric(given);
    return kept !== literal(given) && hidden.set(stringifyJson(given), kept);
  };
  compare(json, safe);
  const sent = escapingMarkers(isExact ? text : withoutLayout(text));
  const hasOddName = /\0[^"]*"\s*:|\\u0000/.test(text);
  if (stringifyJson(json) === sent && !hidesNumber && !hasOddName) return safe;

  return text.replace(jsonPieces, (piece, isName) => {
    const value = isName ? undefined : jsonIn(escapingMarkers(piece));
    const kept = value === undefined ? undefined : hidden.get(stringifyJson(value));
    if (kept === undefined) return literal(piece);
    if (typeof value !== 'string') return kept;
    // A credential with a quote or a backslash in it must be escaped again when it is filled in.
    return /["\\\n\r\t]/.test(value) && !value.includes('\0')
      ? `\${[${JSON.stringify(kept)}] | string | regex("^.(.*).$")}`
      : JSON.stringify(asText(kept)).replaceAll('\\u0000', '\0');
  });
}
