/** Questions about the shape of a piece of code. */
import {
  type AnyNode,
  type BlockStatement,
  type ForStatement,
  type Function as FunctionNode,
  parse,
  type SwitchStatement,
} from 'acorn';
import { findNodeAt, full, recursive } from 'acorn-walk';
import { memoized } from '../../../values/memoized.ts';

/** A script's statements, or the line of its first syntax error. A folder's script is read for each of its requests. */
export const statementsOf = memoized((source: string): AnyNode[] | { line: number } => {
  try {
    return parse(source, {
      ecmaVersion: 'latest',
      allowReturnOutsideFunction: true,
      allowAwaitOutsideFunction: true,
      locations: true,
      directSourceFile: source,
    }).body;
  } catch (error) {
    return { line: (error as { loc?: { line: number } }).loc?.line ?? 1 };
  }
}, 50);

/** The whole script that it is in. */
export const sourceOf = (node: object) => (node as { sourceFile?: string }).sourceFile ?? '';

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

/** Whether any node in it passes the test. */
export const has = (code: AnyNode, test: (node: AnyNode) => boolean) =>
  findNodeAt(code, undefined, undefined, (_, node) => test(node)) !== undefined;

/** The statements of some types in it, outside the functions in it. */
function statementsIn(statement: AnyNode, ...types: string[]): AnyNode[] {
  const found: AnyNode[] = [];
  const visitors = Object.fromEntries(types.map((type) => [type, (node: AnyNode) => void found.push(node)]));
  recursive(statement, undefined, { ...visitors, Expression() {}, Function() {} });
  return found;
}

export const mayReturn = (statement: AnyNode) => statementsIn(statement, 'ReturnStatement').length > 0;

/** Whether it may skip the statements after it. A loop's own `break` does not. */
export const mayLeave = (statement: AnyNode) =>
  mayReturn(statement) ||
  (!/^(For|While|DoWhile)/.test(statement.type) &&
    statementsIn(statement, 'BreakStatement', 'ContinueStatement').length > 0);

/** The names in a pattern, such as `[a, b]`. */
export function namesIn(pattern: AnyNode): string[] {
  const names: string[] = [];
  full(pattern, (part) => void (part.type === 'Identifier' && names.push(part.name)));
  return names;
}

/** The names that it declares for the code after it. */
export function declaredBy(statement: AnyNode): { name: string; kind: string }[] {
  const names: { name: string; kind: string }[] = [];
  for (const node of statementsIn(statement, 'VariableDeclaration')) {
    if (node.type !== 'VariableDeclaration' || (node.kind !== 'var' && node !== statement)) continue;
    for (const { id } of node.declarations) names.push(...namesIn(id).map((name) => ({ name, kind: node.kind })));
  }
  return names;
}

/** For a function such as `(a, b) => b.price - a.price`: the field that it compares, and in which direction. */
export function comparedBy({ params, body }: FunctionNode): { keys: string[]; isFalling: boolean } | undefined {
  const only = body.type === 'BlockStatement' && body.body.length === 1 ? body.body[0] : undefined;
  const result = only?.type === 'ReturnStatement' ? only.argument : body;
  if (result?.type !== 'BinaryExpression' || result.operator !== '-') return undefined;
  const [[left, ...keys], [right, ...others]] = [nameOf(result.left).split('.'), nameOf(result.right).split('.')];
  const [a, b] = params.map(nameOf);
  const isFalling = left === b && right === a;
  const fits = a && b && (isFalling || (left === a && right === b)) && keys.join() === others.join();
  return fits && keys.every((key) => key && key !== 'length') ? { keys, isFalling } : undefined;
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
