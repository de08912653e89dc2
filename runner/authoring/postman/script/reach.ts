/** What code that is not understood might have done. */
import type { AnyNode } from 'acorn';
import { full } from 'acorn-walk';
import { scopes, type VariableScope } from '../variables.ts';
import { scopeClearedBy, scopeSetBy } from './library.ts';
import { has, nameOf, namesIn } from './syntax.ts';
import { closuresIn, Named } from './values.ts';

const acts = /^pm\.(test|expect|response\.to)|Request$|\.(set\w*|unset|clear\w*|add|upsert|remove)$/;
const mutates = /^([\w$]+)\.(.*\.)?(push|pop|shift|unshift|splice|sort|reverse|fill|set[A-Z]\w*|add|subtract)$/;
const ownName = /^(pm\.info\.request(Name|Id)|request\.(name|id))$/;

/** Scripts also sleep in a loop that reads the time. */
function watchesClock(loop: AnyNode): boolean {
  const isOpenEnded = loop.type === 'WhileStatement' || loop.type === 'DoWhileStatement';
  const breaks = loop.type === 'ForStatement' && has(loop.body, ({ type }) => type === 'BreakStatement');
  return (isOpenEnded || breaks) && has(loop, (node) => /^(Date|moment|performance)$/.test(nameOf(node)));
}

/** The text that a computed name is sure to start with. */
function startOf(name: AnyNode): string {
  if (name.type === 'BinaryExpression' && name.operator === '+') return startOf(name.left);
  const start = name.type === 'TemplateLiteral' ? name.quasis[0]?.value.cooked : name.type === 'Literal' && name.value;
  return typeof start === 'string' ? start : '';
}

/**
 * `held` gives what one of the script's own names holds, and `known` the names of Postman's variables. `names` are those
 * that the code may change. With `isUnbounded` it may also send a request, jump to one, or change any variable. `jumps`
 * name the requests that it may go on with, where null is the end of the run. With `waits` it may hold up the next request.
 */
export function reachOf(
  code: AnyNode,
  held: (name: string) => unknown,
  known = (_: VariableScope): Iterable<string> => [],
) {
  const reach = {
    checks: 0,
    acts: false,
    isUnbounded: false,
    waits: false,
    changesObjects: false,
    jumps: [] as unknown[],
    variables: [] as [VariableScope, string][],
    names: new Set<string>(),
  };
  const pending = new Set([code]);
  const change = (path: string) => {
    const [name = ''] = path.split('.');
    reach.changesObjects ||= name !== path || name === '';
    reach.acts = true;
    if (name === 'tests') reach.checks++;
    else if (!/^(pm|postman|)$/.test(name)) reach.names.add(name);
  };
  const maySet = (scope: VariableScope, start = '') => {
    for (const name of known(scope)) if (name.startsWith(start)) reach.variables.push([scope, name]);
    reach.isUnbounded = true;
  };
  /** With what an alias stands for, as after `const env = pm.environment`. */
  const calleeOf = (node: AnyNode) =>
    nameOf(node).replace(/^[\w$]+/, (head) => {
      const value = held(head);
      return value instanceof Named ? value.name : head;
    });
  let alias: VariableScope | undefined;
  const visit = (node: AnyNode) => {
    const aliased = node.type === 'VariableDeclarator' && node.init && scopeSetBy(`${nameOf(node.init)}.set`);
    if (aliased) maySet(aliased);
    alias = aliased || alias;
    if (/^(AssignmentExpression|For(In|Of)Statement)$/.test(node.type)) {
      const { left } = node as { left: AnyNode };
      if (left.type !== 'VariableDeclaration') change(nameOf(left));
      if (left.type.endsWith('Pattern')) namesIn(left).forEach(change);
    }
    if (node.type === 'UpdateExpression' || (node.type === 'UnaryExpression' && node.operator === 'delete'))
      change(nameOf(node.argument));
    reach.acts ||= node.type === 'ThrowStatement' || acts.test(nameOf(node));
    reach.isUnbounded ||= /Request$|^eval$/.test(nameOf(node));
    reach.waits ||= /^(set|clear)(Timeout|Interval)$/.test(nameOf(node)) || watchesClock(node);
    const value = node.type === 'Identifier' && held(node.name);
    for (const closure of closuresIn(value)) pending.add(closure.node.body);
    if (node.type !== 'CallExpression') return;
    const [callee, [first]] = [nameOf(node.callee), node.arguments];
    if (callee === 'pm.test') reach.checks++;
    if (callee.endsWith('.setNextRequest') && first && !ownName.test(nameOf(first)))
      reach.jumps.push(first.type === 'Literal' ? first.value : null);
    if (mutates.test(callee)) change(callee);
    reach.changesObjects ||=
      /^(_\.|Object\.(assign|define))|\.(apply|call)$/.test(callee) || mutates.test(`x${callee}`);
    if (callee === 'eval') for (const scope of scopes) maySet(scope);
    const [named, cleared] = [scopeSetBy, scopeClearedBy].map((find) => find(calleeOf(node.callee)));
    const scope = named ?? (callee.endsWith('.set') ? alias : undefined);
    if (scope && first?.type === 'Literal') reach.variables.push([scope, String(first.value)]);
    else if (scope && first) maySet(scope, startOf(first));
    else if (cleared) maySet(cleared);
  };
  try {
    for (const node of pending) full(node, visit);
  } catch (error) {
    // It is nested too deep.
    if (!(error instanceof RangeError)) throw error;
    reach.acts = reach.isUnbounded = true;
  }
  return reach;
}
