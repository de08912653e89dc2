import {
  boolCoreTag,
  CORE_SCHEMA,
  constructFromEvents,
  defineMappingTag,
  EVENT_ID,
  floatCoreTag,
  intCoreTag,
  mapTag,
  mergeTag,
  NOT_RESOLVED,
  parseEvents,
  SCALAR_STYLE,
  type ScalarTagDefinition,
} from 'js-yaml';
import { TooDeep } from '../../runner/values/json.ts';
import { limits, mebibytes } from '../../runner/values/limits.ts';
import { decimalFrom, numberFrom } from '../../runner/values/numbers.ts';
import { type Fields, inOrder, mapChildren } from '../../runner/values/values.ts';
import { RawScalar, scalar } from './raw-scalar.ts';

export { EVENT_ID, getScalarValue } from 'js-yaml';

/** `depth` is how many levels lie around the text, if it is a piece of a file. */
export function yamlEvents(text: string, depth = 0) {
  // The parser counts the document and the innermost scalar as levels too.
  const options = { maxDepth: limits.nesting + 2 - depth };
  try {
    return parseEvents(text, options);
  } catch (error) {
    if ((error as { reason?: string }).reason !== 'deficient indentation') throw error;
    // js-yaml, unlike other parsers, rejects a ] or } at its key's indentation. Retry on a text of the same length with
    // such lines joined to the previous one; values are still read from the original.
    const lineEndBeforeCloser = /(?:[ \t]#[^\n"']{0,200})?\r?\n[ \r\n]{0,200}(?=[\]}])/g;
    return parseEvents(
      text.replace(lineEndBeforeCloser, (gap) => ' '.repeat(gap.length)),
      options,
    );
  }
}

// What the schema's tags note during one parse.
let hasRawScalars = false;
/** The keys, as they were written, of each map that has one which looks like a number. */
const orders = new Map<unknown, string[]>();

/** Every document in the text. Throws at the first syntax error. */
export function parseYaml(text: string, depth = 0) {
  hasRawScalars = false;
  orders.clear();
  const events = yamlEvents(text, depth);
  const documents = constructFromEvents(events, { source: text, schema, maxTotalMergeKeys: 10_000_000 });
  const hasAliases = text.includes('*') && events.some((event) => event.type === EVENT_ID.ALIAS);
  if (hasAliases) refuseAliasBombs(documents);
  const ordered = (value: unknown): unknown => {
    const keys = orders.get(value);
    const copy = mapChildren(value, ordered);
    return keys ? inOrder(copy as Fields, keys) : copy;
  };
  return {
    documents: orders.size > 0 ? documents.map(ordered) : documents,
    hasRawScalars,
    hasAliases,
    foldedLines: / not[A-Z]/.test(text) ? linesWithoutDash(text) : [],
    cutValues: /[ \t]#\w/.test(text) ? [...valuesCutByComments(text, events), ...linesCutByComments(text, events)] : [],
  };
}

/** Where a # that YAML takes for a comment was likely meant as part of the value: `#save`, `form #save`, `Order #5`, `#fff`. */
function valuesCutByComments(text: string, events: ReturnType<typeof yamlEvents>): number[] {
  const suspect =
    /(?:element|css|frame|ready|within):[^\n#]*[ \t](?=#\w)|(?:value|text|contains|pattern):(?:[ \t]+(?=#\w)|[^\n#]*[ \t](?=#\d))/y;
  return events.flatMap((key, index) => {
    const value = events[index + 1];
    if (key.type !== EVENT_ID.SCALAR || value?.type !== EVENT_ID.SCALAR || value.style !== SCALAR_STYLE.PLAIN)
      return [];
    suspect.lastIndex = key.valueStart;
    // An empty selector is reported with the other problems, as the wrong type.
    const found = key.valueStart >= 0 && suspect.exec(text)?.[0];
    return found && !/[,}]|^(?!value)\w+:\s*$/.test(found) ? suspect.lastIndex : [];
  });
}

/** The same for an assertion on one line: `- text contains Order #5` would look for "Order" alone. */
function linesCutByComments(text: string, events: ReturnType<typeof yamlEvents>): number[] {
  const comment = /[ \t]+(?=#\w)/y;
  const operator = /\S (?:equals|contains|matches|not(?:Equals|Contains|Matches))(?: |$)/;
  return events.flatMap((event) => {
    if (event.type !== EVENT_ID.SCALAR || event.style !== SCALAR_STYLE.PLAIN || event.valueStart < 0) return [];
    comment.lastIndex = event.valueEnd;
    const gap = comment.exec(text)?.[0];
    if (!gap || !/[-[,]\s+$|[[,]$/.test(text.slice(Math.max(0, event.valueStart - 20), event.valueStart))) return [];
    const line = text.slice(event.valueStart, event.valueEnd);
    const found = operator.exec(line);
    // After a value, a wider gap sets off a comment.
    return found && (gap.length === 1 || !found[0].endsWith(' ')) ? comment.lastIndex : [];
  });
}

/** Where an assertion lacks its dash, so that YAML reads it as the rest of the value on the line before. */
function linesWithoutDash(text: string): number[] {
  const folded =
    /^ *- [^\s"'{][^\n:]* not[A-Z]\w+ (?![^\n]*: )[^\n]*\n +(?=[a-z][^\n:]* (?:equals|contains|exists|missing|not[A-Z]\w+|at[LM]\w+|\w+Than)\b)/gm;
  return Array.from(text.matchAll(folded), (match) => match.index + match[0].length);
}

function integerFrom(source: string) {
  if (/^[+-]?\d+$/.test(source)) return source.length < 16 ? Number(source) : decimalFrom(source);
  return /^0(x[\da-fA-F]+|o[0-7]+)$/.test(source) ? numberFrom(BigInt(source).toString()) : undefined;
}

const keyText = (key: unknown) => (key instanceof RawScalar ? key.source : key);

const mapWithTypedKeys = defineMappingTag(mapTag.tagName, {
  create: mapTag.create,
  identify: mapTag.identify,
  keys: (map) => orders.get(map) ?? mapTag.keys(map),
  get: mapTag.get,
  has: (map, key) => mapTag.has(map, keyText(key)),
  addPair(map, written, value) {
    const key = keyText(written);
    const first = String(key).charCodeAt(0);
    if (first >= 48 && first <= 57 && !orders.has(map)) orders.set(map, Object.keys(map));
    if (orders.size > 0 && !mapTag.has(map, key)) orders.get(map)?.push(String(key));
    return mapTag.addPair(map, key, value);
  },
});

const keepSource = (tag: ScalarTagDefinition, read: (source: string) => unknown): ScalarTagDefinition => ({
  ...tag,
  resolve(source, explicit, name) {
    const value = read(source) ?? tag.resolve(source, explicit, name);
    if (value === NOT_RESOLVED) return value;
    const kept = scalar(source, value);
    hasRawScalars ||= kept instanceof RawScalar;
    return kept;
  },
});

const schema = CORE_SCHEMA.withTags(
  mergeTag,
  mapWithTypedKeys,
  keepSource(boolCoreTag, () => undefined),
  keepSource(intCoreTag, integerFrom),
  keepSource(floatCoreTag, decimalFrom),
);

export class TooLarge extends Error {}

/** Aliases share their values, so a small file can stand for an enormous or circular one. */
function refuseAliasBombs(documents: unknown[]): void {
  const measured = new Map<object, { size: number; height: number }>();
  const measure = (value: unknown, depth: number) => {
    if (typeof value !== 'object' || value === null || value instanceof RawScalar) {
      return { size: String(value).length + 2, height: 0 };
    }
    let extent = measured.get(value);
    if (depth + (extent?.height ?? 1) > limits.nesting) throw new TooDeep();
    if (extent) return extent;
    extent = { size: 2, height: 1 };
    for (const [key, child] of Object.entries(value)) {
      const { size, height } = measure(child, depth + 1);
      extent.size += key.length + size + 2;
      extent.height = Math.max(extent.height, height + 1);
    }
    if (extent.size > limits.manifestBytes) {
      throw new TooLarge(`with its aliases expanded, the file is past the limit of ${mebibytes(limits.manifestBytes)}`);
    }
    measured.set(value, extent);
    return extent;
  };
  for (const document of documents) measure(document, 0);
}
