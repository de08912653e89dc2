/** Questions about the shape of a piece of code. */
import type { AnyNode, BlockStatement, ForStatement } from 'acorn';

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
