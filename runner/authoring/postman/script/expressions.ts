/** Works out what an expression stands for. Nothing of the script is run: each node is looked at, or refused. */
import type { AnyNode, CallExpression, MemberExpression } from 'acorn';
import { type Fields, setField } from '../../../values/values.ts';
import { NotCarried, refuse } from '../../convert/refusal.ts';
import { callBuiltIn } from './built-ins.ts';
import { call, Expectation, follow, header, valuesTakenBy } from './chai.ts';
import { all, any, type Claim, implies, not } from './claims.ts';
import { dateOf, Time, timeMethod } from './dates.ts';
import type { Effects } from './effects.ts';
import { callNamed, globalOf, partOf, scopeSetBy } from './library.ts';
import { readMessage, valueToKeep } from './messages.ts';
import { copyOf, countOfPieces, groupOf, methodOf, pieceOf } from './methods.ts';
import { binary, logical } from './operators.ts';
import { hasType, isInBody, isPresent, lengthOf, settled, truthy } from './predicates.ts';
import { wordsFor } from './syntax.ts';
import { calculate, Drawn, joined } from './text.ts';
import {
  anyItem,
  Choice,
  Closure,
  isPrimitive,
  literalText,
  Named,
  Read,
  type Scope,
  Symbolic,
  Truth,
} from './values.ts';

export abstract class Expressions {
  scope: Scope = { names: new Map(), isFunction: true };
  #steps = 0;
  readonly #readInLoops = new Set<string>();
  /** What `tests[…]` holds. */
  readonly #tests = new Map<string, unknown>();

  constructor(readonly effects: Effects) {}

  abstract invoke(callee: unknown, args: unknown[], isMessage?: boolean): unknown;
  abstract send(node: AnyNode, args: unknown[]): void;
  abstract setTimeout(node: AnyNode, args: unknown[]): void;
  abstract assign(name: string, value: unknown): void;

  scopeOf(name: string): Scope | undefined {
    let scope: Scope | undefined = this.scope;
    while (scope && !scope.names.has(name)) scope = scope.outer;
    return scope;
  }

  /** The condition, without what the script has asserted so far. */
  condition(node: AnyNode): Claim {
    return this.effects.facts.simplify(truthy(this.value(node)));
  }

  value(node: AnyNode): unknown {
    if (++this.#steps > 20_000) refuse('a script that takes this many steps');
    switch (node.type) {
      case 'Literal':
        return node.bigint || (node.regex && !node.value) || String(node.value).includes('\0')
          ? refuse(wordsFor(node))
          : node.value;
      case 'Identifier': {
        const scope = this.scopeOf(node.name);
        const value = scope ? scope.names.get(node.name) : globalOf(node.name, this.effects);
        if (value instanceof NotCarried) throw value;
        if (this.effects.isInLoop) this.#readInLoops.add(node.name);
        if (scope?.conditions?.get(node.name)?.some((one) => !this.effects.conditions.includes(one)))
          refuse('a value that is assigned under a condition');
        const reading = scope?.readings?.get(node.name) ?? this.effects;
        return reading === this.effects ? value : (reading as Effects).handOn(value);
      }
      case 'TemplateLiteral':
        return joined(
          node.quasis.flatMap(({ value }, at) => [
            value.cooked,
            ...node.expressions.slice(at, at + 1).map((part) => this.value(part)),
          ]),
        );
      case 'ArrayExpression':
        if (node.elements.length === 1 && node.elements[0]?.type === 'SpreadElement')
          return copyOf(this.value(node.elements[0].argument));
        return node.elements.flatMap((item) => {
          if (item?.type !== 'SpreadElement') return [item ? this.value(item) : undefined];
          const items = this.value(item.argument);
          return Array.isArray(items) && items.length < 10_000 ? items : refuse(wordsFor(item));
        });
      case 'ObjectExpression': {
        const object: Fields = {};
        for (const field of node.properties) {
          if (field.type !== 'Property' || field.kind !== 'init') refuse(wordsFor(field));
          const key = field.key.type === 'Identifier' && !field.computed ? field.key.name : this.value(field.key);
          setField(object, typeof key === 'number' ? String(key) : literalText(key), this.value(field.value));
        }
        return object;
      }
      case 'FunctionExpression':
      case 'ArrowFunctionExpression':
        return new Closure(node, this.scope);
      case 'ChainExpression':
        return this.value(node.expression);
      case 'MemberExpression': {
        const owner = this.value(node.object);
        const goesOn = this.#reach(node, owner);
        return goesOn === false ? undefined : this.member(owner, this.#keyOf(node), goesOn);
      }
      case 'CallExpression':
        return this.#call(node);
      case 'NewExpression': {
        const [callee, args] = [this.value(node.callee), node.arguments];
        if (callee instanceof Named && callee.name === 'Ajv') return new Named('ajv');
        const name = callee instanceof Named && args.length <= 1 ? callee.name : '';
        const given = args.map((arg) => this.value(arg));
        if (name === 'Date') return dateOf(given);
        return /^(Array|Set)$/.test(name) ? callBuiltIn(name, given, this.effects) : refuse(wordsFor(node));
      }
      case 'UnaryExpression': {
        const value = this.value(node.argument);
        if (node.operator === '!') return new Truth(not(truthy(value)));
        if (node.operator === 'typeof') return new Named('typeof', value);
        return node.operator === '-' && typeof value === 'number' ? -value : refuse(`the operator ${node.operator}`);
      }
      case 'BinaryExpression':
        return binary(this.value(node.left), node.operator, this.value(node.right), this.effects);
      case 'LogicalExpression':
        return logical(this.value(node.left), node.operator, () => this.value(node.right), this.effects);
      case 'ConditionalExpression': {
        const test = this.condition(node.test);
        if (typeof test === 'boolean') return this.value(test ? node.consequent : node.alternate);
        const first = this.effects.under(test, () => this.value(node.consequent));
        const second = this.effects.under(not(test), () => this.value(node.alternate));
        const truth = new Truth(any(all(test, truthy(first)), all(not(test), truthy(second))));
        return new Choice(truth, test, first, second);
      }
      case 'AssignmentExpression': {
        if (this.effects.isInLoop && node.left.type === 'Identifier') return this.#tally(node.left, node.right);
        const sign = node.operator.slice(0, -1);
        const value = sign ? calculate(this.value(node.left), sign, this.value(node.right)) : this.value(node.right);
        if (node.left.type === 'Identifier') this.assign(node.left.name, value);
        else this.#assignTest(node.left, value);
        return value;
      }
      case 'UpdateExpression': {
        if (this.effects.isInLoop) return this.#tally(node.argument);
        const before = settled(this.value(node.argument));
        if (node.argument.type !== 'Identifier' || !isPrimitive(before)) refuse(wordsFor(node));
        const after = Number(before) + (node.operator === '++' ? 1 : -1);
        this.assign(node.argument.name, after);
        return node.prefix ? after : Number(before);
      }
      default:
        return refuse(wordsFor(node));
    }
  }

  /** A loop's body is read once, so what one turn hands to the next may serve only messages. */
  #tally(target: AnyNode, added?: AnyNode): Named {
    const name = target.type === 'Identifier' ? target.name : '';
    if (!this.scopeOf(name) || this.#readInLoops.has(name)) refuse('an assignment in a loop');
    this.assign(name, new NotCarried('a value that is assigned in a loop'));
    if (added) readMessage(added, this);
    return new Named('message');
  }

  #assignTest(target: AnyNode, value: unknown): void {
    const owner = target.type === 'MemberExpression' ? this.value(target.object) : undefined;
    if (!(owner instanceof Named) || owner.name !== 'tests') refuse('a change to an object');
    const key = this.#keyOf(target as MemberExpression);
    if (typeof key === 'string') this.#tests.set(key, value);
    this.effects.check(truthy(value), typeof key === 'string' ? key : undefined);
  }

  #keyOf({ computed, property }: MemberExpression): unknown {
    return !computed && property.type === 'Identifier' ? property.name : this.value(property);
  }

  /** When a link of a chain is read: unless a `?.` in it or before it has met nothing. */
  #reach(node: MemberExpression, owner: unknown): Claim {
    const before = node.object.type === 'CallExpression' ? node.object.callee : node.object;
    const isThere =
      !node.optional || (owner instanceof Read ? isPresent(owner) : owner !== undefined && owner !== null);
    const claim = all(this.#reached.get(before) ?? true, isThere);
    this.#reached.set(node, claim);
    return claim;
  }
  readonly #reached = new Map<AnyNode, Claim>();

  /** `when` is the condition under which it is read. */
  member(owner: unknown, key: unknown, when: Claim = true): unknown {
    const { effects } = this;
    if (owner instanceof Expectation) return this.#link(follow(owner, literalText(key)));
    if (owner instanceof Read) {
      this.#needPresent(owner, when);
      // JavaScript takes a letter out of a text in the same way.
      if (typeof key === 'number' && isInBody(owner)) effects.need(implies(when, hasType(owner, 'array')));
      if (key instanceof Named && key.name === 'index' && (key.of as Read).id === owner.id) return owner.child(anyItem);
      if (key === 'length') return lengthOf(owner);
      // Any item will do for one that is picked at random.
      if (key instanceof Named && key.name === 'random index' && (key.of as Read).id === lengthOf(owner).id)
        return owner.child(0);
      return owner.child(Number.isInteger(key) && Number(key) >= 0 ? (key as number) : literalText(key));
    }
    if (owner instanceof Named) {
      if (owner.name === 'split' && typeof key === 'number' && key >= 0) return pieceOf(owner, key);
      if (owner.name === 'match') return groupOf(owner, key, effects);
      if (owner.name === 'split' && key === 'length') return countOfPieces(owner);
      if ((owner.name === 'set' && key === 'size') || (owner.name === 'distinct' && key === 'length'))
        return new Named('distinct count', owner.of);
      if (owner.name === 'filtered' && key === 'length') return new Named('count', owner.of);
      if (owner.name === 'tests') return this.#tests.get(literalText(key));
      if (owner.name === 'responseHeaders' && key !== 'hasOwnProperty') return header(key);
      return partOf(owner, literalText(key), effects);
    }
    if (owner instanceof Symbolic || owner instanceof RegExp) refuse('a part of a computed value');
    if (owner === null || owner === undefined) refuse('a part of undefined');
    // Any item will do for one that is picked at random.
    const name = key instanceof Drawn ? key.least : typeof key === 'number' ? key : literalText(key);
    return Object.hasOwn(Object(owner), name) ? (owner as Fields)[name] : undefined;
  }

  #needPresent(read: Read, when: Claim): void {
    const { mapped, isKeys, isLength } = read.how;
    if (!(mapped || isKeys || isLength) && /^(body|headers|cookies)/.test(read.root))
      this.effects.need(implies(when, isPresent(read)));
  }

  #link([next, claim]: [Expectation, Claim?]): Expectation {
    if (claim !== undefined) this.effects.check(claim);
    return next;
  }

  #call(node: CallExpression): unknown {
    const { callee } = node;
    const invoke = (closure: unknown, args: unknown[]) => this.invoke(closure, args);
    const args = (isMessage: (index: number) => boolean = () => false) =>
      node.arguments.map((arg, index) => (isMessage(index) ? readMessage(arg, this) : this.value(arg)));
    let found: unknown;
    if (callee.type === 'MemberExpression') {
      const [owner, key] = [this.value(callee.object), this.#keyOf(callee)];
      if (owner instanceof Named && owner.name === 'split' && key === 'pop') return pieceOf(owner, -1);
      if (owner instanceof Named && owner.name === 'random' && key === 'toString' && args()[0] === 36)
        return new Named('random text');
      if (owner instanceof Time) return timeMethod(owner, literalText(key), args(), this.effects);
      const isLibrary =
        (owner instanceof Named && !/^(reason|random text|blanks|lowered)$/.test(owner.name)) ||
        owner instanceof Expectation;
      if (!isLibrary) {
        const when = this.#reach(callee, owner);
        if (owner instanceof Read) this.#needPresent(owner, when);
        return methodOf(owner, literalText(key), args(), this.effects, invoke);
      }
      found = this.member(owner, key);
    } else found = this.value(callee);
    const called = found;

    if (called instanceof Expectation) {
      const count = valuesTakenBy(called);
      const given = args((index) => index >= count);
      if (called.subject instanceof Closure && called.flags.not && /^throws?$/.test(called.word) && given.length === 0)
        return void invoke(called.subject, []);
      if (/^satisf(y|ies)$/.test(called.word)) {
        const holds = truthy(invoke(given[0], [called.subject]));
        return this.#link([new Expectation(called.subject, called.flags), called.flags.not ? not(holds) : holds]);
      }
      return this.#link(call(called, given));
    }
    if (!(called instanceof Named)) return invoke(called, args());
    const { name } = called;
    if (/^(console\.|pm\.visualizer\.set$)/.test(name)) return void args(() => true);
    if (/^(postman|pm\.execution)\.setNextRequest$/.test(name)) return this.effects.goOnWith(args()[0]);
    if (name === 'pm.sendRequest') return this.send(node, args());
    if (name === 'setTimeout') return this.setTimeout(node, args());
    const [key, kept] = node.arguments;
    if (key && kept && scopeSetBy(name))
      return callNamed(called, [this.value(key), valueToKeep(kept, this)], this.effects, invoke);
    const message = { 'pm.test': 0, 'pm.expect': 1, 'pm.expect.fail': 0 }[name];
    const given = args((index) => index === message);
    return callNamed(called, given, this.effects, invoke);
  }
}
