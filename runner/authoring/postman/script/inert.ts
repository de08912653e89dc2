/**
 * Finds code that can be left out although it is not understood. It checks nothing, sends nothing and reads nothing that
 * the server said, so it does the same whether the server is sound or broken. What it sets is not carried over.
 */
import type { AnyNode } from 'acorn';
import { fullAncestor } from 'acorn-walk';
import type { NotCarried } from '../../convert/refusal.ts';
import type { Names } from './names.ts';
import { isUnchangeable } from './objects.ts';
import { reachOf } from './reach.ts';
import { mayLeave, nameOf } from './syntax.ts';
import { Closure, closuresIn, Named, Read, Symbolic, spoilObject, Text, valuesIn } from './values.ts';

const standard =
  /^(console|JSON|Math|Date|Array|Object|Number|String|Boolean|RegExp|Set|Map|Intl|Buffer|CryptoJS|_|atob|btoa|isNaN|isFinite|parse(Int|Float)|(en|de)codeURI(Component)?|undefined|NaN|Infinity|responseTime)$/;
const scopes = '(environment|globals|(collectionV|v)ariables)';
const gets = new RegExp(`^(pm\\.${scopes}\\.(get|has)|postman\\.get(Environment|Global)Variable)$`);
const harmless = new RegExp(
  `^(pm\\.(${scopes}\\.(set|unset)|info\\.\\w+|visualizer\\.set|response\\.(responseTime|responseSize|size)|request\\.(name|method|url\\.(toString|getPath)|headers\\.(toJSON|toObject|all)))|postman\\.(set|clear)(Environment|Global)Variable)$`,
);
/** The `Named` values that check, send, or may hold what the server said. */
const ofServer = /^(pm|postman|tests|re(quest|sponse|ason)|earlier|message|either|content info)| by name$/;
const inertFailures = new WeakSet<Error>();
const modules = /^(moment|lodash|crypto-js|uuid)$/;

/** Whether the statement is such code. If so, the objects that it may change are unknown from then on. */
export function leaveOut(statement: AnyNode, failure: NotCarried, names: Names): boolean {
  const reach = reachOf(statement, names.held);
  if (names.effects.isInLoop || reach.checks > 0 || reach.isUnbounded || reach.waits || mayLeave(statement))
    return false;
  const { effects } = names;
  const pending = new Map([[statement, names.scope]]);
  const touched: unknown[] = [];
  const isClean = (value: unknown): boolean =>
    valuesIn(value).every((part) => {
      touched.push(part);
      if (part instanceof Error) return inertFailures.has(part);
      if (part instanceof Read) return /^(durationMs|size)$/.test(part.root);
      if (part instanceof Text) return !part.about.captures && !effects.variables.holdsCapture(part.text);
      if (part instanceof Named) return !ofServer.test(part.name) && isClean(part.of);
      return part instanceof Closure || !(part instanceof Symbolic);
    });
  const isCleanVariable = (key?: AnyNode) => {
    const name = key?.type === 'Literal' ? String(key.value) : undefined;
    const own = effects.settings.filter((one) => one.name === name);
    return name !== undefined && isClean([own.map(({ value }) => value), effects.variables.held(name)]);
  };

  let isSo = true;
  for (const [code, scope] of pending) {
    const local = new Set<string>();
    // The walk calls a name that is declared or assigned a pattern.
    fullAncestor(code, (node, _, __, type) => void (type === 'VariablePattern' && local.add(nameOf(node))));
    const visit = (node: AnyNode, ancestors: AnyNode[]): boolean => {
      if (/^(Throw|This|Await|Import|With)/.test(node.type)) return false;
      if (node.type !== 'Identifier') return true;
      const home = names.scoped(() => names.scopeOf(node.name), scope);
      const value = home?.names.get(node.name)?.value;
      for (const closure of closuresIn(value)) pending.set(closure.node as AnyNode, closure.scope);
      if (home) return isClean(value);
      // Postman's own names hold the response, even if the code goes on to assign them.
      if ((local.has(node.name) && !/^response[A-Z]/.test(node.name)) || standard.test(node.name)) return true;
      // The whole of a chain such as `pm.environment.get`, and what it is used in.
      let at = ancestors.length - 1;
      while ((ancestors[at - 1] as { object?: AnyNode } | undefined)?.object === ancestors[at]) at--;
      const [chain, use] = [ancestors[at] as AnyNode, ancestors[at - 1]];
      const first = use?.type === 'CallExpression' && use.callee === chain ? use.arguments[0] : undefined;
      if (use?.type === 'AssignmentExpression' && use.left === chain) return false;
      if (node.name === 'require') return first?.type === 'Literal' && modules.test(String(first.value));
      const part = ancestors.at(-2);
      if (/^(environment|globals)$/.test(node.name) && part?.type === 'MemberExpression') {
        const value = nameOf(part.property);
        return isCleanVariable(part.computed ? part.property : ({ type: 'Literal', value } as AnyNode));
      }
      return gets.test(nameOf(chain)) ? isCleanVariable(first) : harmless.test(nameOf(chain));
    };
    fullAncestor(code, (node, _, ancestors, type) => {
      isSo &&= type === 'VariablePattern' || visit(node, ancestors);
    });
  }
  if (!isSo || (reach.changesObjects && touched.some(isUnchangeable))) return false;
  inertFailures.add(failure);
  if (reach.changesObjects) for (const part of touched) spoilObject(part, failure);
  return true;
}
