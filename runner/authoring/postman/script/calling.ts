/** Works out what a call stands for. */
import type { CallExpression } from 'acorn';
import type { Fields } from '../../../values/values.ts';
import { call, Expectation, valuesTakenBy } from './chai.ts';
import { not } from './claims.ts';
import { Time, timeMethod } from './dates.ts';
import type { Expressions } from './expressions.ts';
import { callNamed, scopeSetBy } from './library.ts';
import { fromEnd, linked, needPresent } from './members.ts';
import { readMessage, valueToKeep } from './messages.ts';
import { methodOf, pieceOf } from './methods.ts';
import { isInBody, truthy } from './predicates.ts';
import { Closure, isSpelledOut, literalText, Named, Read } from './values.ts';

/** These have the methods of a text or a list. Any other `Named` is a part of a library. */
const values = /^(reason|random|random text|blanks|lowered|parsed date|decoded)$/;

export function readCall(node: CallExpression, script: Expressions): unknown {
  const { callee } = node;
  const { effects } = script;
  if (callee.type !== 'MemberExpression') return callValue(script.value(callee), node, script);
  return script.onOwner(callee, (owner, when) => {
    const key = script.keyOf(callee);
    const args = () => script.spread(node.arguments);
    if (owner instanceof Named && owner.name === 'split' && key === 'pop') return pieceOf(owner, -1);
    if (owner instanceof Time) return timeMethod(owner, literalText(key), args(), effects);
    if ((owner instanceof Named && !values.test(owner.name)) || owner instanceof Expectation)
      return callValue(script.member(owner, key), node, script);
    const name = literalText(key);
    if (isSpelledOut(owner) && Object.hasOwn(owner, name))
      return script.invoke((owner as Fields)[name], args(), { self: owner });
    if (isInBody(owner) && name === 'at' && args()[0] === -1) return fromEnd(owner, 1, when, effects);
    if (owner instanceof Read) needPresent(owner, when, effects);
    return methodOf(owner, name, args(), effects, (closure, given) => script.invoke(closure, given));
  });
}

function callValue(called: unknown, node: CallExpression, script: Expressions): unknown {
  const { effects } = script;
  const invoke = (closure: unknown, args: unknown[]) => script.invoke(closure, args);
  const args = (isMessage: (index: number) => boolean = () => false) =>
    script.spread(node.arguments, (arg, index) => (isMessage(index) ? readMessage(arg, script) : script.value(arg)));

  if (called instanceof Expectation) {
    const count = valuesTakenBy(called);
    const given = args((index) => index >= count);
    if (called.subject instanceof Closure && called.flags.not && /^throws?$/.test(called.word) && given.length === 0)
      return void invoke(called.subject, []);
    if (!/^satisf(y|ies)$/.test(called.word)) return linked(call(called, given), effects);
    const holds = truthy(invoke(given[0], [called.subject]));
    return linked([new Expectation(called.subject, called.flags), called.flags.not ? not(holds) : holds], effects);
  }
  if (!(called instanceof Named)) return invoke(called, args());
  const { name } = called;
  if (/^(console\.|pm\.visualizer\.set$)/.test(name)) return void args(() => true);
  if (/^(postman|pm\.execution)\.setNextRequest$/.test(name)) return effects.goOnWith(args()[0]);
  if (name === 'pm.sendRequest') return script.send(node, args());
  if (name === 'setTimeout') return script.setTimeout(node, args());
  if (name === 'eval') return script.eval(args()[0]);
  const [key, kept] = node.arguments;
  if (key && kept && scopeSetBy(name))
    return callNamed(called, [script.value(key), valueToKeep(kept, script)], effects, invoke);
  const message = { 'pm.test': 0, 'pm.expect': 1, 'pm.expect.fail': 0 }[name];
  return callNamed(
    called,
    args((index) => index === message),
    effects,
    invoke,
  );
}
