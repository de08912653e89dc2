/** YAML in the style of the manual. The `yaml` package makes generating tests much slower: see docs/performance.md. */
import { unicodeEscape } from '../../values/escape.ts';
import { visible } from '../../values/plain-text.ts';
import { type Fields, isObject } from '../../values/values.ts';

/** What stands around a field. Text alone goes at the end of its line. */
export type Comment = string | { above: string[]; beside?: string; below: string[] };

/** By the object that holds the field. */
export type Comments = Map<object, Record<string, Comment | undefined>>;

const commentText = (text: string) => `# ${printable(visible(text))}`.trimEnd();

/** Escapes what JSON allows in quotes, and YAML does not. */
export const printable = (quoted: string) =>
  quoted.replace(/[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]/g, unicodeEscape);

const plainInBrackets = /^[\p{L}_/$][\p{L}\p{N} _./$()'+=@&%;-]*(?<! )$/u;
const plainInBlock = /^[\p{L}_/$][\p{L}\p{N} _./$()'"+=@&%;,?*<>{}[\]-]*(?<! )$/u;
/** Words that YAML, or its older readers, would not take for text. */
const reserved = /^(null|true|false|y|n|yes|no|on|off)$/i;

function scalar(value: unknown, plain: RegExp): string {
  if (typeof value !== 'string') return String(value);
  return plain.test(value) && !reserved.test(value) ? value : printable(JSON.stringify(value));
}

const isCollection = (value: unknown): value is Fields | unknown[] => Array.isArray(value) || isObject(value);
const labelOf = (holder: object, key: string) => (Array.isArray(holder) ? '' : `${scalar(key, plainInBrackets)}: `);

/** A value on one line. It is given up as soon as it is longer than `room`, and is then only good for measuring. */
export function inlineYaml(value: unknown, room = Infinity): string {
  if (!isCollection(value)) return scalar(value, plainInBrackets);
  let text = '';
  for (const [key, child] of Object.entries(value)) {
    if (text.length > room) break;
    text += `${text && ', '}${labelOf(value, key)}`;
    text += inlineYaml(child, room - text.length);
  }
  return Array.isArray(value) ? `[${text}]` : text ? `{ ${text} }` : '{}';
}

/** Fields that read best with a line for each of their parts, however short. */
const spread = new Set(['spec', 'assertions', 'steps', 'requirements', 'useCases', 'fixtures', 'schemas']);
/** Several lines that a block keeps as they are. */
const plainLines = /^(?!\s)(?:\t*[^\p{C}\p{Zl}\p{Zp}]+(?<!\s)\n)+\t*[^\p{C}\p{Zl}\p{Zp}]+(?<!\s)$/u;
const lineRoom = 100;

/** A list or a map as a block, in which whatever is short stands on one line. */
export function blockYaml(value: object, comments?: Comments, indent = ''): string {
  const entry = (key: string, child: unknown, comment?: string) => {
    const label = labelOf(value, key) || '- ';
    const ending = comment ? ` ${commentText(comment)}` : '';
    if (key === 'body' && typeof child === 'string' && plainLines.test(child))
      return `${label}|-${ending}\n${child.replace(/^/gm, `${indent}  `)}`;
    if (!isCollection(child)) return label + scalar(child, plainInBlock) + ending;
    const line = inlineYaml(child, lineRoom);
    const fits = label.length + line.length <= lineRoom && !spread.has(key) && !comments?.has(child);
    if (fits || line.length === 2) return label + line + ending;
    const block = blockYaml(child, comments, `${indent}  `);
    if (!Array.isArray(value)) return `${label.trimEnd()}${ending}\n${indent}  ${block}`;
    // An item's first comments go above its dash.
    const [lead = ''] = /^(#.*\n *)*/.exec(block) ?? [];
    const above = lead.replace(/\n */g, `\n${indent}`) + (ending && `${ending.trim()}\n${indent}`);
    return above + label + block.slice(lead.length);
  };
  const lines = Object.entries(value).flatMap(([key, child]) => {
    const own = comments?.get(value);
    const comment = own && Object.hasOwn(own, key) ? own[key] : undefined;
    if (typeof comment !== 'object') return entry(key, child, comment);
    return [...comment.above.map(commentText), entry(key, child, comment.beside), ...comment.below.map(commentText)];
  });
  return lines.join(`\n${indent}`);
}
