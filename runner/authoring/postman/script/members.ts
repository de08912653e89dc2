/** What `owner.key` and `owner[key]` stand for. */
import type { Fields } from '../../../values/values.ts';
import { through } from '../../convert/references.ts';
import { refuse } from '../../convert/refusal.ts';
import { isSecretVariable } from '../../convert/variables.ts';
import type { VariableScope } from '../variables.ts';
import { Expectation, follow, header, partAt } from './chai.ts';
import { type Claim, implies } from './claims.ts';
import type { Effects } from './effects.ts';
import { partOf } from './library.ts';
import { countOfPieces, groupOf, pieceOf } from './methods.ts';
import { anyItem, stepOf } from './paths.ts';
import { hasType, isInBody, isPresent, lengthOf } from './predicates.ts';
import { Drawn, FromEnd } from './text.ts';
import { Copy, Filtered, literalText, Named, Read, Symbolic, Text, WouldThrow } from './values.ts';

/** `when` is the condition under which it is read. */
export function memberOf(owner: unknown, key: unknown, when: Claim, effects: Effects): unknown {
  if (owner instanceof Expectation) return linked(follow(owner, literalText(key)), effects);
  if (owner instanceof Read) return effects.unsorted(partOfResponse(owner, key, when, effects));
  if (owner instanceof Copy && key === 'length') return lengthOf(owner.list);
  if (owner instanceof Filtered) {
    if (key === 'length') return new Named('count', owner);
    if (key !== 0 || owner.list.keys.includes(anyItem)) refuse('a part of a computed value');
    return new Read(owner.list.root, [...owner.list.keys, anyItem], { found: owner.claim });
  }
  if (owner instanceof Named) {
    if (owner.name === 'split' && typeof key === 'number' && key >= 0) return pieceOf(owner, key);
    if (owner.name === 'match') return groupOf(owner, key, effects);
    if (owner.name === 'split' && key === 'length') return countOfPieces(owner);
    if ((owner.name === 'set' && key === 'size') || (owner.name === 'distinct' && key === 'length'))
      return new Named('distinct count', owner.of);
    if (owner.name === 'some kept' && key === 'length') return new Named('count', owner.of);
    if (owner.name === 'responseHeaders' && key !== 'hasOwnProperty') return header(key);
    if (owner.name === 'headers by name' && /^[a-z-]+$/.test(literalText(key))) return header(key);
    if (owner.name === 'cookies by name') return partAt(owner, literalText(key));
    if (owner.name === 'variables by name') return effects.get(owner.of as VariableScope | undefined, literalText(key));
    return partOf(owner, literalText(key), effects);
  }
  // An object that an earlier response gave. A field that it lacks makes the test an error.
  if (owner instanceof Text && !owner.about.type && !owner.about.given && key !== 'length') {
    const step = stepOf(typeof key === 'number' ? key : literalText(key)).replace(/^\./, '');
    if (!step.includes('"')) return new Text(through(owner.text, `get("${step}")`), { captures: owner.about.captures });
  }
  if (owner instanceof Text && owner.about.type === 'string' && key === 'length') {
    const { value } = owner.about.given ?? {};
    // An empty variable is one that a script is to fill.
    return value === ''
      ? 0
      : new Text(through(owner.text, 'split("") | count'), { type: 'number', captures: owner.about.captures });
  }
  if (owner instanceof Symbolic || owner instanceof RegExp) refuse('a part of a computed value');
  if (owner === null || owner === undefined) throw new WouldThrow('a part of undefined');
  if (key instanceof Drawn && typeof owner === 'string') return effects.variables.random.letterOf(owner, key);
  // Any item will do for one that is picked at random.
  const name = key instanceof Drawn ? key.least : typeof key === 'number' ? key : literalText(key);
  const part = Object.hasOwn(Object(owner), name) ? (owner as Fields)[name] : undefined;
  // Away from its field, nothing would show it to be a secret.
  if (typeof part === 'string' && /^[^\s{]+$/.test(part) && isSecretVariable(String(name), part))
    effects.variables.secret(String(name), part);
  return part;
}

function partOfResponse(owner: Read, key: unknown, when: Claim, effects: Effects): unknown {
  needPresent(owner, when, effects);
  // JavaScript takes a letter out of a text in the same way.
  if (typeof key === 'number' && isInBody(owner)) effects.need(implies(when, hasType(owner, 'array')));
  if (key instanceof Named && key.name === 'index' && (key.of as Read).id === owner.selected().id)
    return owner.selected().child(anyItem);
  if (key instanceof Named && key.name === 'found index') {
    const found = key.of as Read;
    return found.upTo(found.keys.length - 1).id === owner.id ? found : refuse("this use of a list's item");
  }
  if (key === 'length') return lengthOf(owner);
  if (key === -1) return undefined;
  if (key instanceof FromEnd && key.length.id === lengthOf(owner).id) return fromEnd(owner, key.back, when, effects);
  const name = key instanceof Drawn ? key.least : key;
  return owner.child(Number.isInteger(name) && Number(name) >= 0 ? (name as number) : literalText(name));
}

export function fromEnd(list: Read, back: number, when: Claim, effects: Effects): Read {
  effects.need(implies(when, hasType(list, 'array')));
  return list.child(-back);
}

export function needPresent(read: Read, when: Claim, effects: Effects): void {
  const { mapped, isKeys, isLength } = read.how;
  // These give a text for any text, which has been asked for already.
  const isSure = /(\| (lower|upper|trim|replace\("[^"]*", "[^"]*"\))|\)\?\(\[\^\]\*\)"\))$/.test(read.root);
  if (!(mapped || isKeys || isLength || isSure) && /^(body|headers|cookies)/.test(read.root))
    effects.need(implies(when, isPresent(read)));
}

export function linked([next, claim]: [Expectation, Claim?], effects: Effects): Expectation {
  if (claim !== undefined) effects.check(claim);
  return next;
}
