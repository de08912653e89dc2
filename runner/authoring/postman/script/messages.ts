/** What serves only a message, as in `console.log`, need not be worked out. But the test must fail where it throws. */
import type { AnyNode, CallExpression } from 'acorn';
import { attempt, NotCarried, refuse } from '../../convert/refusal.ts';
import { not } from './claims.ts';
import type { Expressions } from './expressions.ts';
import { looped } from './lists.ts';
import { isOfType } from './predicates.ts';
import { reachOf } from './reach.ts';
import { nameOf } from './syntax.ts';
import { Copy, Filtered, Named, Read } from './values.ts';

/** Stands for a value of which only the type is known, if that. */
const some = (type?: string) => new Named('message', type);

/** Functions that never throw, by the type that they give. */
const harmless: [RegExp, string?][] = [
  [/^(Number|parse(Int|Float)|Date\.(now|parse)|Math\.(abs|ceil|floor|round|min|max))$/, 'number'],
  [/^(String|JSON\.stringify|pm\.request\.url\.(toString|getPath))$/, 'string'],
  [/^pm\.(environment|globals|(collectionV|v)ariables|iterationData|re(quest|sponse)\.headers)\.(get|has|toObject)$/],
  [/^(Boolean|isNaN|pm\.response\.(size|reason|headers\.all))$/],
];

/** Methods, with the types that have them and the type that they give. */
const methods: [RegExp, string[], string?][] = [
  [/^toFixed$/, ['number'], 'string'],
  [/^toLocaleString$/, ['number', 'date'], 'string'],
  [/^(substr(ing)?|to(Upper|Lower)Case|trim|pad(Start|End)|charAt|replace)$/, ['string'], 'string'],
  [/^slice$/, ['string', 'array']],
  [/^join$/, ['array'], 'string'],
  [/^(toString|toLocale(Date|Time)String)$/, ['date'], 'string'],
];

export function readMessage(node: AnyNode, script: Expressions): unknown {
  const read = (...parts: AnyNode[]) => parts.map((part) => readMessage(part, script));
  const under = (test: AnyNode, holds: boolean, part: AnyNode) => {
    const condition = attempt(() => (holds ? script.condition(test) : not(script.condition(test))));
    if (condition === undefined) read(test);
    script.effects.under(condition ?? true, () => read(part));
  };
  switch (node.type) {
    case 'Identifier':
      return script.names.scopeOf(node.name) ? (attempt(() => script.value(node)) ?? some()) : script.value(node);
    case 'TemplateLiteral':
      read(...node.expressions);
      return some('string');
    case 'ArrayExpression':
      read(...node.elements.filter((item) => item !== null));
      return some('array');
    case 'ObjectExpression':
      read(...node.properties.map((field) => (field.type === 'Property' && !field.computed ? field.value : field)));
      return some();
    case 'BinaryExpression':
      if (node.operator.startsWith('in')) break;
      read(node.left, node.right);
      return some(/^[-*/%]$/.test(node.operator) ? 'number' : undefined);
    case 'UnaryExpression':
      if (node.operator === 'delete') break;
      read(node.argument);
      return some();
    case 'LogicalExpression':
      under(node.left, node.operator === '&&', node.right);
      return some();
    case 'ConditionalExpression':
      under(node.test, true, node.consequent);
      under(node.test, false, node.alternate);
      return some();
    case 'NewExpression':
      if (nameOf(node.callee) !== 'Date') break;
      return attempt(() => script.value(node)) ?? (read(...node.arguments) && some('date'));
    case 'ChainExpression':
      return readMessage(node.expression, script);
    case 'CallExpression':
      return readCall(node, script);
  }
  return script.value(node);
}

/** A value for a name or a variable. If it is not understood but does no harm, only what reads it is lost. */
export function valueToKeep(node: AnyNode, script: Expressions): unknown {
  try {
    return script.value(node);
  } catch (error) {
    if (!(error instanceof NotCarried) || reachOf(node, script.names.held).acts) throw error;
    if (attempt(() => [readMessage(node, script)]) === undefined) throw error;
    return Object.assign(error, { line: (error as { line?: number }).line ?? node.loc?.start.line });
  }
}

function knownTypeOf(value: unknown): unknown {
  if (value instanceof Read) return value.isList ? 'array' : undefined;
  if (value instanceof Filtered || value instanceof Copy) return 'array';
  if (!(value instanceof Named)) return undefined;
  return value.name === 'message' ? value.of : { time: 'date', 'parsed date': 'date' }[value.name];
}

function readCall(node: CallExpression, script: Expressions): unknown {
  const { callee } = node;
  const name = nameOf(callee);
  const readArguments = () => node.arguments.map((part) => readMessage(part, script));
  const known = !script.names.scopeOf(name.replace(/\..*/s, '')) && harmless.find(([names]) => names.test(name));
  if (known) {
    readArguments();
    return attempt(() => (name.startsWith('pm.') ? script.value(node) : undefined)) ?? some(known[1]);
  }
  try {
    return script.value(node);
  } catch (error) {
    const verb = /\.(map|reduce)$/.exec(name)?.[1];
    if (
      error instanceof NotCarried &&
      verb &&
      callee.type === 'MemberExpression' &&
      node.arguments.length === (verb === 'map' ? 1 : 2)
    ) {
      const [callback] = readArguments();
      const turn = (...args: unknown[]) =>
        script.invoke(callback, verb === 'map' ? args : [some(), ...args], { isMessage: true });
      looped(script.value(callee.object), 'forEach', turn, script.effects);
      return some(verb === 'map' ? 'array' : undefined);
    }
    const [, types, gives] = methods.find(([names]) => names.test(name.replace(/.*\./s, ''))) ?? [];
    if (!(error instanceof NotCarried) || !types || callee.type !== 'MemberExpression') throw error;
    const owner = readMessage(callee.object, script);
    const type = knownTypeOf(owner);
    if (type === undefined)
      script.effects.need(
        isOfType(
          owner,
          types.filter((one) => one !== 'date'),
        ) || refuse(error.message),
      );
    else if (!types.includes(String(type))) throw error;
    readArguments();
    return some(gives);
  }
}
