/** What code that is not understood might have done. */
import type { AnyNode } from 'acorn';
import { full } from 'acorn-walk';
import type { VariableScope } from '../variables.ts';
import { scopeSetBy } from './library.ts';
import { nameOf } from './syntax.ts';
import { Closure } from './values.ts';

const acts = /^pm\.(test|expect|response\.to)|Request$|\.(set\w*|unset|clear\w*|add|upsert|remove)$/;
const mutates = /^([\w$]+)\.(.*\.)?(push|pop|shift|unshift|splice|sort|reverse|fill|set[A-Z]\w*|add|subtract)$/;

/**
 * `held` gives what one of the script's own names holds. `names` are those that the code may change. With `isUnbounded`
 * it may also send a request, jump to one, or change any variable.
 */
export function reachOf(code: AnyNode, held: (name: string) => unknown) {
  const reach = {
    checks: 0,
    acts: false,
    isUnbounded: false,
    variables: [] as [VariableScope, string][],
    names: new Set<string>(),
  };
  const pending = new Set([code]);
  const change = (path: string) => {
    const [name = ''] = path.split('.');
    reach.acts = true;
    if (name === 'tests') reach.checks++;
    else if (!/^(pm|postman|)$/.test(name)) reach.names.add(name);
  };
  const visit = (node: AnyNode) => {
    if (node.type === 'AssignmentExpression') change(nameOf(node.left));
    if (node.type === 'UpdateExpression' || (node.type === 'UnaryExpression' && node.operator === 'delete'))
      change(nameOf(node.argument));
    reach.acts ||= node.type === 'ThrowStatement' || acts.test(nameOf(node));
    reach.isUnbounded ||= /Request$|^eval$/.test(nameOf(node));
    const value = node.type === 'Identifier' && held(node.name);
    if (value instanceof Closure) pending.add(value.node.body);
    if (node.type !== 'CallExpression') return;
    const [callee, [first]] = [nameOf(node.callee), node.arguments];
    if (callee === 'pm.test') reach.checks++;
    if (mutates.test(callee)) change(callee);
    const scope = scopeSetBy(callee);
    if (scope && first?.type === 'Literal') reach.variables.push([scope, String(first.value)]);
    else reach.isUnbounded ||= Boolean(scope) || /^pm\.\w+\.clear$/.test(callee);
  };
  try {
    for (const node of pending) full(node, visit);
  } catch (error) {
    // It is nested too deep.
    if (!(error instanceof RangeError)) throw error;
    reach.acts = reach.isUnbounded = true;
  }
  if (code.type === 'VariableDeclaration') for (const { id } of code.declarations) change(nameOf(id));
  return reach;
}
