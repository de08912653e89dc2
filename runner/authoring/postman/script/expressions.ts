/** Works out what an expression stands for. Nothing of the script is run: each node is looked at, or refused. */
import type { AnyNode, ArrayExpression, AssignmentExpression, MemberExpression, ObjectExpression } from 'acorn';
import { type Fields, setField } from '../../../values/values.ts';
import { NotCarried, refuse } from '../../convert/refusal.ts';
import { callBuiltIn } from './built-ins.ts';
import { readCall } from './calling.ts';
import { across, choice, thrown } from './choices.ts';
import { all, type Claim, not } from './claims.ts';
import { dateOf } from './dates.ts';
import type { Effects } from './effects.ts';
import { aboutExpiry, operandsOf } from './expiry.ts';
import { earlierGlobalOf, globalOf } from './library.ts';
import { copyOf } from './lists.ts';
import { memberOf } from './members.ts';
import { readMessage } from './messages.ts';
import { Names, type Scope } from './names.ts';
import { made, setPart, toChange } from './objects.ts';
import { binary, logical, unary } from './operators.ts';
import { isPresent, settled, truthy } from './predicates.ts';
import { changeRequest } from './request.ts';
import { nameOf, wordsFor } from './syntax.ts';
import { calculate, joined } from './text.ts';
import { fromLoop, oneMore } from './turn.ts';
import { Choice, Closure, isPrimitive, isSpelledOut, literalText, Named, Read, WouldThrow } from './values.ts';

export abstract class Expressions {
  readonly names: Names;
  #steps = 0;
  /** What `tests[…]` holds. */
  readonly #tests = new Map<string, unknown>();

  /** `top` is the script's outermost scope. */
  constructor(
    readonly effects: Effects,
    private readonly top: Scope,
    scope: Scope,
  ) {
    this.names = new Names(effects, scope);
  }

  abstract invoke(callee: unknown, args: unknown[], options?: { isMessage?: boolean; self?: unknown }): unknown;
  abstract send(node: AnyNode, args: unknown[]): void;
  abstract setTimeout(node: AnyNode, args: unknown[]): void;
  abstract eval(source: unknown): unknown;
  abstract bind(pattern: AnyNode, value: unknown): void;

  /** The condition, without what holds already. */
  condition(node: AnyNode): Claim {
    return this.effects.simplify(truthy(this.value(node)));
  }

  /** Counts an expression, a call or a loop's turn. */
  step(): void {
    if (++this.#steps > 25_000) refuse('a script that takes this many steps');
  }

  value(node: AnyNode): unknown {
    this.step();
    try {
      return this.#value(node);
    } catch (error) {
      const known = error instanceof NotCarried && !(error instanceof WouldThrow) && aboutExpiry(node, this.names);
      if (!known) throw error;
      // The test must fail where a part of it throws.
      if (this.effects.hasResponse) for (const part of operandsOf(node)) readMessage(part, this);
      return known[0];
    }
  }

  #value(node: AnyNode): unknown {
    switch (node.type) {
      case 'Literal':
        return node.bigint || (node.regex && !node.value) || String(node.value).includes('\0')
          ? refuse(wordsFor(node))
          : node.value instanceof RegExp
            ? new RegExp(node.value)
            : node.value;
      case 'Identifier':
        return this.#named(node.name);
      case 'ThisExpression':
        return this.#named('this');
      case 'SequenceExpression':
        return node.expressions.map((part) => this.value(part)).at(-1);
      case 'TemplateLiteral':
        return joined(
          node.quasis.flatMap(({ value }, at) => [
            value.cooked,
            ...node.expressions.slice(at, at + 1).map((part) => this.value(part)),
          ]),
        );
      case 'ArrayExpression':
        return this.#list(node);
      case 'ObjectExpression':
        return this.#object(node);
      case 'FunctionExpression':
      case 'ArrowFunctionExpression':
        return new Closure(node, this.names.scope);
      case 'ChainExpression':
        return this.value(node.expression);
      case 'MemberExpression':
        return this.onOwner(node, (owner, when) => this.member(owner, this.keyOf(node), when));
      case 'CallExpression':
        return readCall(node, this);
      case 'NewExpression': {
        const callee = this.value(node.callee);
        const name = callee instanceof Named ? callee.name : '';
        if (name === 'Ajv') return new Named('ajv');
        const given = node.arguments.map((arg) => this.value(arg));
        if (name === 'Date') return dateOf(given);
        const isKnown = name === 'RegExp' || (/^(Array|Set)$/.test(name) && given.length <= 1);
        return isKnown ? callBuiltIn(name, given, this.effects) : refuse(wordsFor(node));
      }
      case 'UnaryExpression':
        if (node.operator !== 'delete') return unary(node.operator, this.value(node.argument), this.effects);
        if (node.argument.type !== 'MemberExpression') refuse('the operator delete');
        return this.#delete(this.value(node.argument.object), this.keyOf(node.argument));
      case 'BinaryExpression':
        return binary(this.value(node.left), node.operator, this.value(node.right), this.effects);
      case 'LogicalExpression':
        return logical(this.value(node.left), node.operator, () => this.value(node.right), this.effects);
      case 'ConditionalExpression': {
        const test = this.condition(node.test);
        const first = this.effects.under(test, () => this.value(node.consequent));
        const second = this.effects.under(not(test), () => this.value(node.alternate));
        return choice(test, first, second);
      }
      case 'AssignmentExpression':
        return this.#assignment(node);
      case 'UpdateExpression': {
        if (this.#isCarriedOn(node.argument)) return this.#tally(node.argument, node.operator === '++');
        const before = settled(this.value(node.argument));
        if (!isPrimitive(before)) refuse(wordsFor(node));
        const after = Number(before) + (node.operator === '++' ? 1 : -1);
        this.#store(node.argument, after);
        return node.prefix ? after : Number(before);
      }
      default:
        return refuse(wordsFor(node));
    }
  }

  #named(name: string): unknown {
    if (this.names.scopeOf(name)) return this.names.read(name);
    const { home } = this.names.nearest((scope) => scope.home) ?? this.top;
    return home && home !== this.top.home ? earlierGlobalOf(name, home, this.effects) : globalOf(name, this.effects);
  }

  /** The values of a list's items or of a call's arguments. */
  spread(nodes: (AnyNode | null)[], read = (node: AnyNode, _index: number) => this.value(node)): unknown[] {
    return nodes.flatMap((item, index) => {
      if (item?.type !== 'SpreadElement') return [item ? read(item, index) : undefined];
      const items = this.value(item.argument);
      return Array.isArray(items) && items.length < 10_000 ? items : refuse(wordsFor(item));
    });
  }

  #list({ elements }: ArrayExpression): unknown {
    const [only, ...others] = elements;
    if (only?.type === 'SpreadElement' && others.length === 0) return copyOf(this.value(only.argument), this.effects);
    return made(this.spread(elements), this.effects);
  }

  #object({ properties }: ObjectExpression): Fields {
    const object: Fields = {};
    for (const field of properties) {
      if (field.type === 'SpreadElement') {
        const other = this.value(field.argument);
        for (const [key, value] of Object.entries(isSpelledOut(other) ? other : refuse(wordsFor(field))))
          setField(object, key, value);
      } else {
        if (field.kind !== 'init') refuse(wordsFor(field));
        const key = field.key.type === 'Identifier' && !field.computed ? field.key.name : this.value(field.key);
        setField(object, typeof key === 'number' ? String(key) : literalText(key), this.value(field.value));
      }
    }
    return made(object, this.effects);
  }

  #assignment({ left, operator, right }: AssignmentExpression): unknown {
    const sign = operator.slice(0, -1);
    if (sign && this.#isCarriedOn(left)) {
      readMessage(right, this);
      return this.#tally(left, sign === '+' && right.type === 'Literal' && right.value === 1);
    }
    const value = sign ? calculate(this.value(left), sign, this.value(right)) : this.value(right);
    this.#store(left, value);
    return value;
  }

  #isCarriedOn = (target: AnyNode) => target.type === 'Identifier' && this.names.outlivesTurn(target.name);

  /** A loop's body is read once, so of what one turn hands to the next only a count is known. */
  #tally(target: AnyNode, isCount: boolean): Named {
    if (!this.names.scopeOf(nameOf(target))) refuse('an assignment in a loop');
    this.names.assign(nameOf(target), isCount ? oneMore : fromLoop());
    return new Named('message');
  }

  #store(target: AnyNode, value: unknown): unknown {
    if (target.type !== 'MemberExpression') return this.bind(target, value);
    // Scripts share a function in this way, which makes it a part of the global object.
    if (nameOf(target.object) === 'Object.prototype' && value instanceof Closure)
      return this.names.assign(literalText(this.keyOf(target)), value, this.effects.variables.globals);
    const [owner, key] = [this.value(target.object), this.keyOf(target)];
    if (!(owner instanceof Named)) return setPart(owner, key, value, this.effects);
    if (owner.name !== 'tests') return changeRequest(`${owner.name}.${literalText(key)}`, value, this.effects);
    if (typeof key === 'string') this.#tests.set(key, value);
    this.effects.check(truthy(value), typeof key === 'string' ? key : undefined);
  }

  #delete(owner: unknown, key: unknown): boolean {
    if (Array.isArray(owner)) refuse('the operator delete');
    // Postman keeps its variables elsewhere.
    if (owner instanceof Named && /^pm\.(environment|globals|(collectionV|v)ariables)$/.test(owner.name)) return true;
    return delete toChange(owner, [], this.effects)[literalText(key)];
  }

  keyOf({ computed, property }: MemberExpression): unknown {
    return !computed && property.type === 'Identifier' ? property.name : this.value(property);
  }

  /** Reads a link of a chain. `work` is told when that happens: unless a `?.` in it or before it has met nothing. */
  onOwner(node: MemberExpression, work: (owner: unknown, when: Claim) => unknown): unknown {
    const given = this.value(node.object);
    const before = this.#reached.get(node.object.type === 'CallExpression' ? node.object.callee : node.object) ?? true;
    const onOne = (owner: unknown) => {
      const isNothing = owner === undefined || owner === null;
      const when = all(before, !node.optional || (owner instanceof Read ? isPresent(owner) : !isNothing));
      this.#reached.set(node, given instanceof Choice ? before : when);
      if (when === false) return undefined;
      if (!isNothing || !(given instanceof Choice)) return work(owner, when);
      this.effects.need(false);
      return thrown;
    };
    const result = across(given, onOne, this.effects);
    return result === thrown ? refuse('a part of undefined') : result;
  }
  readonly #reached = new Map<AnyNode, Claim>();

  /** `when` is the condition under which it is read. */
  member(owner: unknown, key: unknown, when: Claim = true): unknown {
    if (owner instanceof Named && owner.name === 'tests') return this.#tests.get(literalText(key));
    return across(key, (one) => memberOf(owner, one, when, this.effects), this.effects);
  }
}
