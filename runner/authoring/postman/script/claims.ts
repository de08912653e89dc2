/** What a script says of a response, as a formula; and the assertions that say the same. */

import { parsePath, wholeSubject } from '../../../../manifest-schema/path.ts';
import type { Assertion } from '../../../../manifest-schema/types.ts';
import type { Fields } from '../../../values/values.ts';
import { refuse } from '../../convert/refusal.ts';
import { inAnyCase } from './coercion.ts';
import { anyItem } from './paths.ts';
import { Read } from './values.ts';

/** `captures` are the parts of the response that its value holds, by name. */
export type Plain = Omit<Assertion, 'path'> & { path?: string; captures?: Record<string, string> };

/** That a value is present and fits a schema. `plain` and `opposite` say that, and its negation, more readably. */
export interface Atom {
  at: Read;
  schema?: Fields;
  plain?: Plain[];
  opposite?: Plain;
  /** Where JavaScript converts types, it may hold of more than `schema`, but of no more than this. Its negation uses it. */
  wider?: Fields;
  /** It asks more than the script does, so its negation would ask less. */
  isStricter?: boolean;
}

export type Claim = boolean | Atom | { all: Claim[] } | { any: Claim[] } | { not: Atom };

export const idOf = (claim: Claim) => JSON.stringify(claim);

export function partsOf(claim: Claim, sort: 'all' | 'any' = 'all'): Claim[] {
  if (typeof claim === 'boolean') return claim === (sort === 'all') ? [] : [claim];
  return sort in claim ? ((claim as Fields)[sort] as Claim[]) : [claim];
}

function joined(sort: 'all' | 'any', claims: Claim[]): Claim {
  const parts = [...new Map(claims.flatMap((claim) => partsOf(claim, sort)).map((one) => [idOf(one), one]))];
  if (parts.reduce((sum, [id]) => sum + id.length, 0) > 200_000) refuse('a condition of this size');
  const kept = parts.map(([, part]) => part);
  if (kept.includes(sort === 'any')) return sort === 'any';
  return kept.length > 1 ? ({ [sort]: kept } as Claim) : (kept[0] ?? sort === 'all');
}

export const all = (...claims: Claim[]) => joined('all', claims);
export const any = (...claims: Claim[]) => joined('any', claims);
export const implies = (guard: Claim, claim: Claim) =>
  claim === true || partsOf(guard).some((part) => idOf(part) === idOf(claim)) || any(not(guard), claim);

export function not(claim: Claim): Claim {
  if (typeof claim === 'boolean') return !claim;
  if ('not' in claim) return claim.not;
  if ('all' in claim) return any(...claim.all.map(not));
  if ('any' in claim) return all(...claim.any.map(not));
  return { not: claim };
}

export function atomsOf(claim: Claim): Atom[] {
  if (typeof claim === 'boolean') return [];
  if ('at' in claim) return [claim];
  return 'not' in claim ? [claim.not] : ('all' in claim ? claim.all : claim.any).flatMap(atomsOf);
}

/** The claim, with the atoms replaced that `known` decides. */
export function given(claim: Claim, known: (atom: Atom) => boolean | undefined): Claim {
  if (typeof claim === 'boolean') return claim;
  if ('at' in claim) return known(claim) ?? claim;
  if ('not' in claim) return not(given(claim.not, known));
  const parts = ('all' in claim ? claim.all : claim.any).map((part) => given(part, known));
  return 'all' in claim ? all(...parts) : any(...parts);
}

export const everyCode = Array.from({ length: 500 }, (_, index) => index + 100);

/** The statuses of which a claim holds, if it is about nothing else. */
export function codesOf(claim: Claim): number[] | undefined {
  const isPlain = ({ at, schema }: Atom) =>
    at.root === 'status' && schema && !JSON.stringify(schema).includes('\\u0000');
  if (!atomsOf(claim).every(isPlain)) return undefined;
  const holds = (part: Claim, code: number): boolean => {
    if (typeof part === 'boolean') return part;
    if ('at' in part) return fits(part.schema as Fields, code);
    if ('not' in part) return !holds(part.not, code);
    return 'all' in part ? part.all.every((one) => holds(one, code)) : part.any.some((one) => holds(one, code));
  };
  return everyCode.filter((code) => holds(claim, code));
}

function fits(schema: Fields, code: number): boolean {
  const keywords: Record<string, (value: never) => boolean> = {
    const: (value) => value === code,
    enum: (values: unknown[]) => values.includes(code),
    type: (type) => [type].flat().some((one) => one === 'number' || one === 'integer'),
    not: (inner) => !fits(inner, code),
    minimum: (limit) => code >= limit,
    maximum: (limit) => code <= limit,
    exclusiveMinimum: (limit) => code > limit,
    exclusiveMaximum: (limit) => code < limit,
  };
  return Object.entries(schema).every(([word, value]) =>
    (keywords[word] ?? refuse('this check of a status'))(value as never),
  );
}

function statusAssertions(codes: number[]): Assertion[] {
  const [first = 0, last = 0] = [codes[0], codes.at(-1)];
  const path = 'status';
  if (codes.length === 0) refuse('a check that can never hold');
  if (codes.length === 1) return [{ path, op: 'equals', value: first }];
  // A 5xx passes only where it is named.
  if (codes.length <= 20 || first >= 500) return [{ path, op: 'oneOf', value: codes.slice(0, 20) }];
  const holes = everyCode.filter((code) => code > first && code < last && !codes.includes(code));
  return [
    { path, op: 'atLeast', value: first },
    { path, op: 'atMost', value: last },
    ...holes.map((value): Assertion => ({ path, op: 'notEquals', value })),
  ];
}

/**
 * A claim as a schema of the value at `base`, within which all that it reads must lie. The claim holds of all that fits
 * the schema. With `isWide` it is the other way round.
 */
function schemaOf(claim: Claim, base: Read, isWide = false): Fields | boolean {
  if (typeof claim === 'boolean') return claim;
  const each = (parts: Claim[]) => parts.map((part) => schemaOf(part, base, isWide));
  if ('not' in claim) return { not: schemaOf(claim.not, base, !isWide) };
  if ('all' in claim) return { allOf: each(claim.all) };
  if ('any' in claim) {
    const [first, ...rest] = claim.any as [Claim, ...Claim[]];
    if (typeof first === 'boolean' || !('not' in first)) return { anyOf: each(claim.any) };
    // biome-ignore lint/suspicious/noThenProperty: a keyword of JSON Schema
    return { if: schemaOf(first.not, base, !isWide), then: schemaOf(any(...rest), base, isWide) };
  }
  if (isWide && claim.isStricter) refuse('the opposite of a search in a list');
  if (base === response) return schemaOfWhole(claim, isWide);
  const { at } = claim;
  const schema = (isWide && claim.wider) || (claim.schema ?? refuse('this check inside a loop or a condition'));
  if (!base.holds(at)) refuse('a condition across several parts of the response');
  return at.keys.slice(base.keys.length).reduceRight((inner: Fields, key): Fields => {
    if (key === anyItem || (typeof key === 'number' && (key > 200 || key < 0))) refuse("this use of a list's item");
    if (typeof key === 'number')
      return { type: 'array', minItems: key + 1, prefixItems: [...Array(key).fill(true), inner] };
    return { type: 'object', required: [key], ...(Object.keys(inner).length > 0 && { properties: { [key]: inner } }) };
  }, schema);
}

const response = new Read(wholeSubject);

/** An atom as a schema of the whole response, which shows nothing that a filter or `length` works out. */
function schemaOfWhole(claim: Atom, isWide: boolean): Fields | boolean {
  const { root, keys } = claim.at;
  const within = (path: string, own: Omit<Atom, 'at'>) => {
    // In a schema, a cookie's value would not be known for a secret.
    if (/[|\0*]|\.length$|^cookies.*\.value$/.test(path)) refuse('a condition across several parts of the response');
    const schema = schemaOf({ ...own, at: new Read('', [...parsePath(path).plain, ...keys]) }, new Read(''), isWide);
    // Verdict leaves JSON of another content type as text, which may then hold anything.
    const isText = { required: ['body'], properties: { body: { type: 'string' } } };
    return isWide && path.startsWith('body') ? { anyOf: [schema, isText] } : schema;
  };
  if (root === 'text | json') return isWide || within('body', { schema: { not: { type: 'string' } } });
  const { op, value } = claim.plain?.[0] ?? {};
  const [, lowered] = /^(.*) \| lower$/.exec(root) ?? [];
  if (lowered && op === 'exists') return within(lowered, { schema: { type: 'string' } });
  const isWord = typeof value === 'string' && value === value.toLowerCase() && !value.includes('\0');
  if (!lowered || !isWord || (op !== 'equals' && op !== 'contains')) return within(root, claim);
  const pattern = op === 'equals' ? `^${inAnyCase(value)}$` : inAnyCase(value);
  return within(lowered, { schema: { type: 'string', pattern } });
}

function ofItems(list: Read, keyword: 'items' | 'contains', claim: Claim): Atom {
  const schema = (isWide: boolean) => ({ type: 'array', [keyword]: schemaOf(claim, list.child(anyItem), isWide) });
  const atoms = atomsOf(claim);
  const isStricter = atoms.some((one) => one.isStricter) || undefined;
  return {
    at: list,
    schema: schema(false),
    wider: !isStricter && atoms.some(({ wider }) => wider) ? schema(true) : undefined,
    isStricter,
  };
}

export const every = (list: Read, claim: Claim): Claim => claim === true || ofItems(list, 'items', claim);
export const some = (list: Read, claim: Claim) => ofItems(list, 'contains', claim);

/** That the number of items of which a claim holds is within limits. */
export function counted(list: Read, claim: Claim, least: number, most?: number): Claim {
  const { schema, wider = schema } = some(list, claim);
  if (atomsOf(claim).some(({ isStricter }) => isStricter)) refuse('a count of these items');
  const isExact = wider === schema;
  const atLeast = { ...schema, minContains: least };
  const atMost = { ...wider, minContains: 0, maxContains: most };
  if (most === undefined)
    return { at: list, schema: atLeast, wider: isExact ? undefined : { ...wider, minContains: least } };
  return isExact
    ? { at: list, schema: { ...atLeast, maxContains: most } }
    : { at: list, schema: { allOf: [atLeast, atMost] }, isStricter: true };
}

/** An atom, also about an item that `find` gave: then there is such an item, and the atom holds of each such. */
export function atom(
  read: Read,
  schema?: Fields,
  plain?: Plain | Plain[],
  negation: Pick<Atom, 'opposite' | 'wider'> = {},
): Claim {
  const { found, mapped, isKeys, isLength } = read.how;
  if (mapped || isKeys || isLength) return atom(new Read(read.path), schema, plain, negation);
  const own: Atom = { at: new Read(read.root, read.keys), schema, plain: plain && [plain].flat(), ...negation };
  if (found === undefined) return own;
  const { list } = read;
  // An item that is found by its fields is neither null nor falsy.
  const hasFields = atomsOf(found).every(({ at }) => at.keys.at(-1) !== anyItem);
  const ops = hasFields ? ['exists', 'truthy', 'notEquals'] : ['exists'];
  const isPresence = read.keys.at(-1) === anyItem && ops.includes(own.plain?.[0]?.op ?? '');
  if (isPresence) return some(list, found);
  const ofEach = atomsOf(every(list, implies(found, own))).map((one) => ({ ...one, isStricter: true }));
  return all(some(list, found), ...ofEach);
}

export function assertionsOf(claim: Claim): Assertion[] {
  return partsOf(claim).flatMap((part): Assertion[] => {
    if (typeof part === 'boolean') refuse('a check that can never hold');
    const codes = codesOf(part);
    if (codes) return statusAssertions(codes);
    if ('at' in part && part.plain) return part.plain.map((plain) => ({ path: part.at.path, ...plain }));
    if ('not' in part && part.not.opposite && !part.not.isStricter)
      return [{ path: part.not.at.path, ...part.not.opposite }];
    const base = 'at' in part ? part.at : sharedParent(atomsOf(part));
    return [{ path: base.path, op: 'schema', value: schemaOf(part, base) }];
  });
}

/** Where to judge a formula. Its values may be absent, which would fail any assertion on them. */
function sharedParent(atoms: Atom[]): Read {
  const [{ at }] = atoms as [Atom];
  if (atoms.some((other) => other.at.root !== at.root)) return response;
  return at.upTo(atoms.length > 1 ? 0 : Math.max(0, at.keys.length - 1));
}
