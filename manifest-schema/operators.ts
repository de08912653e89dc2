/** What each operator takes as its `value`. What it means is in runner/assertions. */
export const operands = {
  equals: 'any',
  notEquals: 'any',
  greaterThan: 'ordered',
  atLeast: 'ordered',
  lessThan: 'ordered',
  atMost: 'ordered',
  exists: 'none',
  missing: 'none',
  truthy: 'none',
  falsy: 'none',
  contains: 'any',
  notContains: 'any',
  matches: 'pattern',
  notMatches: 'pattern',
  type: 'type',
  length: 'count',
  minLength: 'count',
  maxLength: 'count',
  oneOf: 'list',
  schema: 'schema',
} as const;

export type Operator = keyof typeof operands;
export const operatorNames = Object.keys(operands) as Operator[];
