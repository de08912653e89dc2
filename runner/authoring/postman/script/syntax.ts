/** Questions about the shape of a piece of code. */
import type { AnyNode, BlockStatement, ForStatement, SwitchStatement } from 'acorn';
import { recursive } from 'acorn-walk';

export const wordsFor = ({ type }: AnyNode) => `this ${type.replace(/\B[A-Z]/g, ' $&').toLowerCase()}`;

/** `pm.environment.set`, for that expression. */
export function nameOf(node: AnyNode): string {
  if (node.type === 'Identifier') return node.name;
  return node.type === 'MemberExpression' ? `${nameOf(node.object)}.${node.computed ? '' : nameOf(node.property)}` : '';
}

export const onlyLogs = ({ body }: BlockStatement) =>
  body.every(
    (one) =>
      one.type === 'ExpressionStatement' &&
      one.expression.type === 'CallExpression' &&
      nameOf(one.expression.callee).startsWith('console.'),
  );

/** Whether it has a `return`, outside the functions in it. */
export function mayReturn(statement: AnyNode): boolean {
  let isFound = false;
  const ReturnStatement = () => {
    isFound = true;
  };
  recursive(statement, undefined, { ReturnStatement, Expression() {}, Function() {} });
  return isFound;
}

/** The parts of `for (let name = 0; name < list.length; name++)`. */
export function countedLoop({ init, test, update }: ForStatement): { name: string; list: AnyNode } | undefined {
  const [id, start] =
    init?.type === 'VariableDeclaration'
      ? [init.declarations[0]?.id, init.declarations[0]?.init]
      : init?.type === 'AssignmentExpression'
        ? [init.left, init.right]
        : [];
  const name = id ? nameOf(id) : '';
  const counts =
    start?.type === 'Literal' &&
    start.value === 0 &&
    update?.type === 'UpdateExpression' &&
    update.operator === '++' &&
    nameOf(update.argument) === name;
  const limit =
    test?.type === 'BinaryExpression' && test.operator === '<' && nameOf(test.left) === name ? test.right : undefined;
  const isWhole = counts && limit?.type === 'MemberExpression' && nameOf(limit).endsWith('.length');
  return isWhole ? { name, list: limit.object } : undefined;
}

/** A `switch` as a chain of `if`s, unless a case that does something falls through or `default` is not the last. */
export function asIfs({ discriminant, cases }: SwitchStatement): AnyNode | undefined {
  const made = (node: object) => ({ ...node, loc: discriminant.loc }) as AnyNode;
  let chain = made({ type: 'EmptyStatement' });
  let consequent = chain;
  for (const one of cases.toReversed()) {
    const [first, second] = one.consequent;
    const body = first?.type === 'BlockStatement' && !second ? first.body : one.consequent;
    const isLast = one === cases.at(-1);
    const end = body.at(-1);
    if ((!one.test || (end && !/^(Break|Return|Throw)Statement$/.test(end.type))) && !isLast) return undefined;
    const breaks = end?.type === 'BreakStatement' && !end.label;
    if (end) consequent = made({ type: 'BlockStatement', body: breaks ? body.slice(0, -1) : body });
    const test = made({ type: 'BinaryExpression', operator: '===', left: discriminant, right: one.test });
    chain = one.test ? made({ type: 'IfStatement', test, consequent, alternate: chain }) : consequent;
  }
  return chain;
}
