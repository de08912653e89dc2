import {
  Anything,
  Flag,
  IfField,
  ListOf,
  Name,
  ObjectOf,
  Optional,
  Quoted,
  type Static,
} from '../../manifest-schema/formats/parts.ts';
import type { CommonSpec } from '../../manifest-schema/formats/specs.ts';
import type { Findings } from '../../manifest-schema/problems.ts';
import type { PathSegments } from '../../manifest-schema/types.ts';
import { equal } from '../../runner/values/values.ts';
import type { KindDefinition } from '../definition.ts';
import { type DatabaseTarget, drivers } from './drivers.ts';

const text = Quoted('One statement, with $1, $2 for params; on MySQL, with ?.', { minLength: 1 });
const statement = { query: text, params: Optional(ListOf(Anything())) };
const spec = ObjectOf({
  ...statement,
  rollback: Optional(Flag('Lets the test write, in a transaction that is always rolled back. It must require writes.')),
  before: Optional(ListOf(IfField('query', ObjectOf(statement), text), 'With rollback, statements that run first.')),
  role: Optional(Name('The database role that runs the query.')),
});
export type SqlSpec = Static<typeof spec> & CommonSpec;

function checkText(query: string, at: PathSegments, findings: Findings): void {
  if (/(?<!\$)\$\{/.test(query))
    findings.report(at, 'a query cannot hold a placeholder; write $1 here (? on MySQL), and put the value in "params"');
}

function queryWeakening(before: SqlSpec, after: SqlSpec): string | undefined {
  // A person agreed to this write, and to no other.
  if (before.rollback && !equal([before.query, before.params ?? []], [after.query, after.params ?? []]))
    return 'it changes a statement that may write';
  const count = (pattern: RegExp, { query }: SqlSpec) => query.match(pattern)?.length ?? 0;
  const [tables, filters] = [/\b(from|join)\b/gi, /\b(where|and|having|limit|offset)\b/gi];
  if (count(tables, after) < count(tables, before)) return 'the query reads fewer tables';
  return count(filters, after) === count(filters, before) ? undefined : 'the query has other conditions';
}

function neverRuns({ query, before = [], rollback = false }: SqlSpec, type: string | undefined, findings: Findings) {
  const possible = drivers.filter(({ target }) => type === undefined || target.name === type);
  const check = (statement: string, at: PathSegments) => {
    const refusals = possible.map((driver) => driver.refusalOf(statement, rollback));
    if (refusals.every(Boolean)) findings.report(at, refusals[0]?.message);
  };
  check(query, ['query']);
  for (const [index, entry] of before.entries())
    check(typeof entry === 'string' ? entry : entry.query, ['before', index]);
}

export const sqlKind: KindDefinition<SqlSpec, DatabaseTarget> = {
  name: 'sql',
  spec,
  subject: ['ok', 'rows', 'rowCount', 'error', 'durationMs'],
  targetTypes: drivers.map(({ target }) => target.name),
  defaultTarget: 'database',
  load: () => import('./index.ts'),
  check({ query, rollback, before, requires }, findings) {
    checkText(query, ['query'], findings);
    before?.forEach((entry, index) => {
      if (typeof entry === 'string') checkText(entry, ['before', index], findings);
      else checkText(entry.query, ['before', index, 'query'], findings);
    });
    if (before && !rollback) findings.report(['before'], '"before" needs "rollback: true"', { atKey: true });
    if (rollback && !requires?.includes('writes'))
      findings.report(['rollback'], '"rollback" needs "requires: [writes]", as a rollback does not undo everything', {
        atKey: true,
      });
  },
  repeatable: () => true,
  canPoll: true,
  allowError: ({ type }) => type === 'refusal',
  filling: { query: 'never' },
  authoring: {
    usage: '{target, query (one SELECT, with $1 for params, or ? on MySQL), params?, assertions}',
    couldChangeData: ({ query, rollback, before, role }) =>
      // Another role may be allowed to call functions that the target's user is not.
      Boolean(rollback || before || role) || drivers.some((driver) => driver.couldChangeData(query)),
    sends: () => [],
    correctable: ['query', 'params'],
    weakening: { fields: [], reason: queryWeakening },
    isErrorWithoutRows: (code) => drivers.some((driver) => driver.isErrorWithoutRows(code)),
    neverRuns,
    form: {
      fields: {
        query: { label: 'Query', syntax: 'text', hint: 'SELECT id FROM orders WHERE status = $1' },
        params: { label: 'Parameters', syntax: 'yaml', rows: { noun: 'parameter' } },
      },
      assertion: { path: 'rowCount', op: 'atLeast', value: '1' },
    },
  },
};
