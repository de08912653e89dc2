import { unicodeEscape } from '../runner/values/escape.ts';
import { stringifyJson } from '../runner/values/json.ts';
import { memoized } from '../runner/values/memoized.ts';
import { forEachString, mapChildren } from '../runner/values/values.ts';
import { callProblem, filters as filterTable } from './filters/filters.ts';
import { BadFilter, type FilterCall, filtersText, readFilters } from './filters/syntax.ts';
import { parseRawJson, resolveScalars } from './source/raw-scalar.ts';

/** `${scope.key | filter}`, or in an environment description `${env.NAME:-fallback}`. */
export interface Placeholder {
  /** Empty for `${uuid}` and `${now}`, and for a literal. */
  scope: string;
  key: string;
  fallback?: string;
  /** JSON in place of a name, as in `${"a:${api.KEY}" | base64}`. Its texts may hold placeholders. */
  literal?: unknown;
  filters?: FilterCall[];
}

export class BadPlaceholder extends Error {}

export const hasPlaceholder = (text: string) => text.includes('${');

/** A value in whose texts nothing is read as a placeholder. */
export const escapePlaceholders = <T>(value: T): T =>
  (typeof value === 'string' ? value.replaceAll('${', () => '$${') : mapChildren(value, escapePlaceholders)) as T;

/**
 * A text as its literal pieces and placeholders. Throws `BadPlaceholder`, whose message quotes none of the text.
 * Many tests share a text such as `Bearer ${api.TOKEN}`.
 */
export const parseTemplate = memoized(split, 1000);

function split(text: string): readonly (string | Placeholder)[] {
  const parts: (string | Placeholder)[] = [];
  let from = 0;
  for (let open = text.indexOf('${'); open >= 0; open = text.indexOf('${', from)) {
    if (open > from && text[open - 1] === '$') {
      parts.push(`${text.slice(from, open)}{`);
      from = open + 2;
      continue;
    }
    if (open > from) parts.push(text.slice(from, open));
    const { placeholder, end } = readPlaceholder(text, open);
    parts.push(placeholder);
    from = end;
  }
  if (from < text.length) parts.push(text.slice(from));
  return parts;
}

const named = /([\w-]+)\.([\w.-]+)(?::-([^}]*))?|(uuid|now)(?![\w-])/y;
const jsonPiece = /"(?:[^"\\]|\\.)*"|[^"]/sy;

/** The placeholder whose `${` is at an offset, and the offset after its `}`. Throws `BadPlaceholder`. */
export function readPlaceholder(text: string, open: number): { placeholder: Placeholder; end: number } {
  if (!text.includes('}', open)) throw new BadPlaceholder('a placeholder has no closing }; write $${ for a literal ${');
  const { placeholder, end: afterName } = readLiteral(text, open + 2) ?? readName(text, open + 2);
  try {
    const { calls, end } = readFilters(text, afterName);
    const problem = calls.map((call) => callProblem(call)).find(Boolean);
    if (problem) throw new BadFilter(problem);
    const close = text.indexOf('}', end);
    if (close < 0 || (close > end && (calls.length === 0 || text.slice(end, close).trim() !== ''))) throw malformed();
    return { placeholder: calls.length > 0 ? { ...placeholder, filters: calls } : placeholder, end: close + 1 };
  } catch (error) {
    throw error instanceof BadFilter ? new BadPlaceholder(error.message) : error;
  }
}

const malformed = () =>
  new BadPlaceholder(
    'a placeholder is ${TARGET.KEY}, ${captured.NAME}, ${fixture.NAME.KEY}, ${uuid}, ${now}, ${run.id} or, in an environment, ${env.NAME}; write $${ for a literal ${',
  );

function readName(text: string, from: number) {
  named.lastIndex = from;
  const [, scope = '', key, rest, bare] = named.exec(text) ?? [];
  // A fallback may hold a bar, and ends at one that stands between a space and a filter's name.
  const bars = [...(rest?.matchAll(/(?<!\s)\s+\|\s*(\w+)/g) ?? [])];
  const fallback = rest?.slice(0, bars.find(([, name = '']) => filterTable.has(name))?.index);
  const end = named.lastIndex - (rest?.length ?? 0) + (fallback?.length ?? 0);
  if (!(key ?? bare) || (fallback !== undefined && (scope !== 'env' || hasPlaceholder(fallback)))) throw malformed();
  return { placeholder: { scope, key: key ?? bare, fallback } as Placeholder, end };
}

function readLiteral(text: string, from: number) {
  if (!'"[{'.includes(text.charAt(from))) return undefined;
  jsonPiece.lastIndex = from;
  let depth = 0;
  do {
    const piece = jsonPiece.exec(text)?.[0];
    if (piece === undefined) throw malformed();
    depth += Number(piece === '[' || piece === '{') - Number(piece === ']' || piece === '}');
  } while (depth > 0);
  const end = jsonPiece.lastIndex;
  try {
    return { placeholder: { scope: '', key: '', literal: parseRawJson(text.slice(from, end)).value }, end };
  } catch {
    throw malformed();
  }
}

/** The placeholders that a text reads by name, with those inside literals and arguments. */
export function placeholdersIn(text: string): Placeholder[] {
  const found: Placeholder[] = [];
  for (const part of hasPlaceholder(text) ? parseTemplate(text) : []) {
    if (typeof part === 'string') continue;
    if (part.literal === undefined) found.push(part);
    if (part.literal === undefined && !part.filters) continue;
    forEachString([part.literal, part.filters], (inner) => found.push(...placeholdersIn(inner)));
  }
  return found;
}

/** A placeholder's name, without its filters, for messages. */
export const placeholderText = ({ scope, key }: Placeholder) => `\${${scope && `${scope}.`}${key || '…'}}`;

/** A placeholder as it can be read again. Braces in a literal's texts are escaped, so that it may stand in an argument. */
export function placeholderSource(placeholder: Placeholder): string {
  const { literal, filters, fallback } = placeholder;
  const inText = (quoted: string) => quoted.replace(/[{}]/g, unicodeEscape);
  const head =
    literal === undefined
      ? placeholderText(placeholder).slice(2, -1) + (fallback === undefined ? '' : `:-${fallback}`)
      : stringifyJson(resolveScalars(literal, { sentAsTyped: true }, {})).replace(/"(?:[^"\\]|\\.)*"/g, inText);
  return `\${${head}${filtersText(filters)}}`;
}

/** A placeholder that gives this value, for a place where the value itself would be read as syntax. */
export const literalSource = (literal: unknown, filters?: FilterCall[]) =>
  placeholderSource({ scope: '', key: '', literal, filters });
