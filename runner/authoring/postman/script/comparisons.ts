/** Claims that compare one part of a response with another, or count the items of a list. */
import { through } from '../../convert/references.ts';
import { refuse } from '../../convert/refusal.ts';
import { all, atom, type Claim, counted, every, type Plain, some } from './claims.ts';
import { inAnyCase } from './coercion.ts';
import { joined } from './text.ts';
import { type Copy, dataOf, Filtered, type Named, Read, Text, type Truth } from './values.ts';

export const computed = (): never => refuse('a check of a computed value');

const isSingle = { not: { type: ['object', 'array'] } };

/** A selector can compare two plain parts of the body. */
export function between(left: Read, sign: string, right: Read, how = 'deep'): Claim {
  const isPlain = ({ root, path }: Read) => /^(body|status)$/.test(root) && !/ \| |\[\*\]/.test(path);
  if (!isPlain(left) || !isPlain(right))
    return sign === '==' ? afterwards(left, 'equals', joined([right]) as Text) : computed();
  const exists = (own: string) => ({ path: `body[?($.${left.path} ${own} $.${right.path})]`, op: 'exists' as const });
  // Values that differ to a selector may be `==` in JavaScript.
  const opposite = sign === '==' && how !== 'loose' ? exists('!=') : undefined;
  // Two objects are never the same one.
  const others: Plain[] = how === 'deep' ? [] : [{ path: left.path, op: 'schema', value: isSingle }];
  return atom(new Read('body'), undefined, [exists(sign), ...others], { opposite });
}

/** With a value that is made of the response, it is judged from captures, once the flow's steps have run. */
export function afterwards(left: Read, op: 'equals' | 'contains', { text, about }: Text): Claim {
  return atom(new Read(left.path), undefined, { op, value: text, captures: about.captures });
}

/** JavaScript joins a list or an object to a text otherwise than Verdict does. */
export const joinsNoList = ({ about }: Text) =>
  all(
    ...Object.values(about.captures ?? {})
      .filter((path) => /^body[^|]*(?<!\.length)$/.test(path))
      .map((path) => atom(new Read(path), isSingle)),
  );

/** Whether a list equals a copy of one in the response. A sort keeps equal items in their order, so only the keys matter. */
export function equalsCopy(list: unknown, { list: copied, order }: Copy): Claim {
  const isItself = list instanceof Read && list.id === copied.id;
  if (!order) return isItself || computed();
  const { key, isFalling, type } = order;
  const hasKeys = key.how.isKeys || every(key.list, atom(new Read(key.root, key.keys), { type }));
  if (Array.isArray(list) && type === 'string') {
    const value = dataOf(list);
    return all(hasKeys, atom(key.through('sort'), { const: value }, { op: 'equals', value }));
  }
  if (!isItself) return computed();
  const { text, about } = joined([key]) as Text;
  const sorted = new Text(through(text, isFalling ? 'sort | get("[::-1]")' : 'sort'), about);
  return all(hasKeys, afterwards(key, 'equals', sorted));
}

/** A list's item goes through no filter, so a pattern stands for `toLowerCase()`. */
export const holdsLowered = ({ of }: Named, text: string, isWhole: boolean) =>
  text === text.toLowerCase() &&
  atom(of as Read, { type: 'string', pattern: isWhole ? `^${inAnyCase(text)}$` : inAnyCase(text) });

const itemsOf = ({ list: read }: Filtered) => (read.how.mapped ? read.list : read);

export const keepsSome = (kept: Filtered | Truth) =>
  kept instanceof Filtered ? some(itemsOf(kept), kept.claim) : kept.claim;

export function keeps(kept: unknown, least: number, most?: number): Claim {
  if (!(kept instanceof Filtered) || !Number.isInteger(least) || !Number.isInteger(most ?? 0)) return computed();
  return (most ?? 0) >= 0 && counted(itemsOf(kept), kept.claim, Math.max(least, 0), most);
}
