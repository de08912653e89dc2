/** Joins and converts values that are known only when the test runs. */
import { expression, reference, through } from '../../convert/references.ts';
import { refuse } from '../../convert/refusal.ts';
import { Clock, monthAfter } from './dates.ts';
import { sourceOf } from './syntax.ts';
import { Closure, Datum, isPrimitive, Named, Read, Text } from './values.ts';

/** Verdict would write it as JSON. */
const unlessList = <T extends Read | Text>(value: T) => (value.isList ? refuse('a list as text') : value);

export function asString(value: unknown): string | Text | Read {
  if (value instanceof Datum) return value;
  if (value instanceof Read) return unlessList(value).through('string');
  if (value instanceof Closure) return sourceOf(value.node).slice(value.node.start, value.node.end);
  if (!(value instanceof Text)) return isPrimitive(value) ? String(value) : refuse('an object as text');
  const { type, captures } = unlessList(value).about;
  return type === 'string' ? value : new Text(through(value.text, 'string'), { type: 'string', captures });
}

export function asNumber(value: unknown, isWhole: boolean): unknown {
  const filters = `string${isWhole ? String.raw` | regex("^\s*(-?\d+)")` : ''} | number`;
  if (value instanceof Read) return value.through(filters);
  if (value instanceof Datum) return new Datum(through(value.text, filters));
  if (value instanceof Text) {
    const { given } = value.about;
    // JavaScript's ways to read a number agree only on a plain one.
    const known =
      given && /^-?\d+(\.\d+)?$/.test(String(given.value))
        ? { ...given, value: asNumber(given.value, isWhole) }
        : undefined;
    return new Text(through(value.text, filters), { ...value.about, type: 'number', given: known });
  }
  if (!isPrimitive(value)) refuse('an object as a number');
  return isWhole ? Number.parseInt(String(value), 10) : Number(value);
}

export function joined(parts: unknown[]): string | Text {
  const [first, ...others] = parts.filter((part) => part !== '');
  if (
    first instanceof Letters &&
    others.every((other) => other instanceof Letters && other.alphabet === first.alphabet)
  ) {
    const count = others.reduce((sum: number, other) => sum + (other as Letters).count, first.count);
    if (count <= 64) return others.length > 0 ? first.redraw(count) : first;
  }
  const captures: Record<string, string> = {};
  const pieces = parts.map((part) => {
    if (parts.length > 1 && (part instanceof Text || part instanceof Read)) unlessList(part);
    if (part instanceof Text) Object.assign(captures, part.about.captures);
    if (!(part instanceof Read)) return part instanceof Text ? part.text : (asString(part) as string);
    const { path } = part;
    captures[path] = path;
    return reference(path);
  });
  // A lone placeholder would keep its value's type.
  const isLone = parts.length > 1 && others.length === 0;
  const mayBeTyped = first instanceof Read || (first instanceof Text && first.about.type !== 'string');
  const text = isLone && mayBeTyped ? through(pieces.join(''), 'string') : pieces.join('');
  if (text.length > 1_000_000) refuse('a text of this size');
  if (parts.every(isPrimitive)) return text;
  return new Text(text, { type: 'string', captures: Object.keys(captures).length > 0 ? captures : undefined });
}

const sums: Record<string, (a: number, b: number) => number> = {
  '+': (a, b) => a + b,
  '-': (a, b) => a - b,
  '*': (a, b) => a * b,
  '/': (a, b) => a / b,
  '%': (a, b) => a % b,
};

export function calculate(left: unknown, sign: string, right: unknown): unknown {
  const isString = (value: unknown) =>
    typeof value === 'string' || (value instanceof Text && value.about.type === 'string');
  if (sign === '+' && (isString(left) || isString(right))) return joined([left, right]);
  const sum = sums[sign] ?? refuse(`the operator ${sign}`);
  if (typeof left === 'number' && typeof right === 'number') return sum(left, right);
  if (sign === '%' && left instanceof Read && left.isJson && Number.isInteger(right) && Number(right) > 0)
    return new Named('remainder', [left, right]);
  const isChance = (value: unknown) => value instanceof Named && value.name === 'random';
  if (sign === '*' && isChance(right) && !isChance(left)) return calculate(right, sign, left);
  if (typeof left === 'number' && '+*'.includes(sign)) return calculate(right, sign, left);
  if (left instanceof Named && left.name === 'month' && sign === '+' && right === 1) return monthAfter(left);
  if (
    left instanceof Named &&
    left.name === 'random' &&
    String(left.of) === '0,1' &&
    sign === '*' &&
    (right instanceof Read || (right instanceof Text && !(right instanceof Clock || right.about.given)))
  )
    return new Named('share', right);
  const span = right instanceof Drawn && '+-'.includes(sign) ? right.least : right;
  const later =
    (left instanceof Clock && typeof span === 'number' && left.calculate(sign, span)) ||
    (left instanceof Named &&
      left.name === 'month' &&
      sign === '+' &&
      typeof span === 'number' &&
      new Named('moved', { unit: 'MM', at: left.of, added: span }));
  if (later) return later;
  if (typeof right === 'number' && sign !== '%') {
    if (left instanceof Named && left.name === 'random')
      return new Named(
        'random',
        (left.of as number[]).map((end) => sum(end, right)),
      );
    if (left instanceof Drawn && '+-'.includes(sign)) return left.redraw(sum(left.least, right), sum(left.most, right));
  }
  if (!'+-'.includes(sign) || ![left, right].every(isTerm))
    refuse('arithmetic on a value that is known only when the test runs');
  // Text would be joined by `+`, so a value of unknown type must prove to be a number.
  const [a, b] = [left, right].map((term) => {
    const { text = String(term) } = joined([term]) as Text;
    const isSure = sign === '-' || typeof term === 'number' || (term instanceof Text && term.about.type === 'number');
    return isSure ? text : expression(String.raw`["${text}"] | string | regex("^.(-?[\d.]+).$")`);
  });
  const second = sign === '-' ? through(`-${b}`, 'replace("--", "")') : b;
  const { captures } = (joined([left, right]) as Text).about;
  const total = new Text(through(`${a} ${second}`, 'split(" ") | sum'), { type: 'number', captures });
  const isFromEnd =
    left instanceof Read && left.how.isLength && sign === '-' && Number.isInteger(right) && Number(right) > 0;
  return isFromEnd ? new FromEnd(total, left, Number(right)) : total;
}

/** A test has one `now`, so it measures no time. */
const isTerm = (value: unknown) =>
  Number.isFinite(value) ||
  value instanceof Read ||
  (value instanceof Text && !(value instanceof Clock || value instanceof Datum));

/** A random whole number. */
export class Drawn extends Text {
  constructor(
    text: string,
    readonly least: number,
    readonly most: number,
    readonly redraw: (least: number, most: number) => Drawn,
  ) {
    super(text, { type: 'number' });
  }
}

/** Letters that are each picked at random from an alphabet. */
export class Letters extends Text {
  constructor(
    text: string,
    readonly alphabet: string,
    readonly count: number,
    readonly redraw: (count: number) => Letters,
  ) {
    super(text, { type: 'string' });
  }
}

/** `list.length - 1` */
export class FromEnd extends Text {
  constructor(
    { text, about }: Text,
    readonly length: Read,
    readonly back: number,
  ) {
    super(text, about);
  }
}
