/**
 * Scripts fetch a token before each request unless the last one is still good. A token is taken to last for the run: if
 * it does not, the server refuses it and the test fails. That holds only of a token that the run has fetched.
 */
import type { AnyNode, CallExpression } from 'acorn';
import type { Names } from './names.ts';
import { has, nameOf } from './syntax.ts';
import { Named } from './values.ts';

/** When a token runs out, or how long it lasts. */
export const expiry = new Named('expiry');
/** The same, as a script before a request gets it from a variable. That shows that it has been set. */
export const savedExpiry = new Named('saved expiry');

const ofTimes =
  /^(Number|parseInt|Date\.parse|moment(\.unix|\.utc)?|Math\.\w+)$|\.(get\w+|valueOf|unix|add|subtract|to(ISO)?String|format)$/;

/** What it is worked out from. */
export function operandsOf(node: AnyNode): AnyNode[] {
  if (node.type === 'BinaryExpression') return [node.left, node.right];
  const { callee, arguments: args } = node as CallExpression;
  return callee.type === 'MemberExpression' ? [callee.object, ...args] : args;
}

/** What an expression that is not understood comes to, in a list, if it works out an expiry or asks whether that has come. */
export function aboutExpiry(node: AnyNode, names: Names): [unknown] | undefined {
  const isNamed = (part: AnyNode) => {
    const word = part.type === 'Literal' ? String(part.value) : nameOf(part);
    return (
      /expir|\.exp$|token\W?(time_?out|valid_?until)/i.test(word) ||
      [expiry, savedExpiry].includes(names.held(word) as Named)
    );
  };
  const mentions = (code?: AnyNode) => Boolean(code && has(code, isNamed));
  const isLater = (one?: AnyNode, other?: AnyNode): [boolean] | undefined =>
    names.effects.hasResponse || !names.effects.hasSavedToken || mentions(one) === mentions(other)
      ? undefined
      : [mentions(one)];
  if (node.type === 'BinaryExpression') {
    if (/^[<>]=?$/.test(node.operator))
      return node.operator.startsWith('>') ? isLater(node.left, node.right) : isLater(node.right, node.left);
    // With the expiry after a minus, what is left would be small.
    const isKept = /^[+*]$/.test(node.operator)
      ? mentions(node)
      : /^[-/]$/.test(node.operator) && !mentions(node.right) && mentions(node.left);
    return isKept ? [expiry] : undefined;
  }
  if (node.type === 'NewExpression') return nameOf(node.callee) === 'Date' && mentions(node) ? [expiry] : undefined;
  if (node.type !== 'CallExpression') return undefined;
  const callee = nameOf(node.callee);
  const owner = node.callee.type === 'MemberExpression' ? node.callee.object : undefined;
  if (callee.endsWith('.isAfter')) return isLater(owner, node.arguments[0]);
  if (callee.endsWith('.isBefore')) return isLater(node.arguments[0], owner);
  const isDate = owner?.type === 'Identifier' && (names.held(owner.name) as Named | undefined)?.name === 'time';
  if (isDate && /\.(set[A-Z]\w+|add)$/.test(callee) && node.arguments.some(mentions)) names.assign(owner.name, expiry);
  else if (!ofTimes.test(callee) || /^(pm|postman)\./.test(callee) || !mentions(node)) return undefined;
  return [expiry];
}
