/** The comments in a test that a person typed, and their way into the written test. */

import { EVENT_ID, yamlEvents } from '../../../manifest-schema/source/yaml.ts';
import type { PathSegments } from '../../../manifest-schema/types.ts';
import { type Fields, isObject } from '../../values/values.ts';
import { type Layout, layoutOf } from './layout.ts';
import type { Comments } from './render.ts';

export interface Remark {
  /** The field that it belongs to. */
  path: PathSegments;
  side: 'above' | 'beside' | 'below';
  text: string;
}

/** The text with its keys and values blotted out, as a # in one starts no comment. */
function withoutScalars(text: string): string {
  let blotted = '';
  for (const event of yamlEvents(text)) {
    if (event.type !== EVENT_ID.SCALAR || event.valueStart < 0) continue;
    blotted += text.slice(blotted.length, event.valueStart);
    blotted += text.slice(event.valueStart, event.valueEnd).replace(/\S/g, 'x');
  }
  return blotted + text.slice(blotted.length);
}

/** Every field and item, in the order of the text. Brackets on one line hold no comment, so they count as one. */
function placesIn(
  text: string,
  { flow, start, end, entries }: Layout,
  path: PathSegments,
): { start: number; path: PathSegments }[] {
  if (flow && !text.slice(start, end).includes('\n')) return [];
  return entries.flatMap(({ key, start, value }) => [
    { start, path: [...path, key] },
    ...placesIn(text, value, [...path, key]),
  ]);
}

/** The comments of a valid YAML text. Their paths start with `base`. */
export function remarksIn(text: string, base: PathSegments = []): Remark[] {
  if (!text.includes('#')) return [];
  const places = placesIn(text, layoutOf(text), base);
  const remarks: Remark[] = [];
  let next = 0;
  for (const { 0: comment, index } of withoutScalars(text).matchAll(/(?<!\S)#[^\r\n]*/g)) {
    while ((places[next]?.start ?? Infinity) < index) next++;
    const [before, after] = [places[next - 1], places[next]];
    const isBeside = before && before.start > text.lastIndexOf('\n', index);
    const side = isBeside ? 'beside' : after || !before ? 'above' : 'below';
    remarks.push({ path: (isBeside ? before : after)?.path ?? base, side, text: comment.replace(/^# ?/, '') });
  }
  return remarks;
}

const has = (holder: unknown, key: string | number): holder is Fields =>
  (isObject(holder) || Array.isArray(holder)) && Object.hasOwn(holder, key);

/** Gives each remark to its field, or to the nearest one that the test has. */
export function attachRemarks(test: object, remarks: Remark[], comments: Comments): void {
  for (const { path, side, text } of remarks) {
    let holder = test as Fields;
    const [first = '', ...rest] = path;
    let key = has(holder, first) ? first : (Object.keys(test).at(side === 'below' ? -1 : 0) as string);
    for (const inner of rest) {
      const child = holder[key];
      if (!has(child, inner)) break;
      // Whatever is listed is written as a block, which has room for comments.
      if (!comments.has(holder)) comments.set(holder, {});
      [holder, key] = [child, inner];
    }
    const ofHolder = comments.get(holder) ?? {};
    const old = Object.hasOwn(ofHolder, key) ? ofHolder[key] : undefined;
    const comment = typeof old === 'object' ? old : { above: [], beside: old, below: [] };
    if (side === 'beside' && !comment.beside) comment.beside = text;
    else comment[side === 'below' ? 'below' : 'above'].push(text);
    ofHolder[key] = comment;
    comments.set(holder, ofHolder);
  }
}
