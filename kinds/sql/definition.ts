import { Anything, ListOf, ObjectOf, Optional, Quoted, type Static } from '../../manifest-schema/formats/parts.ts';
import type { CommonSpec } from '../../manifest-schema/formats/specs.ts';
import type { KindDefinition } from '../definition.ts';
import { type DatabaseTarget, drivers } from './drivers.ts';

const spec = ObjectOf({
  query: Quoted('One read-only statement, with $1, $2 for params.', { minLength: 1 }),
  params: Optional(ListOf(Anything())),
});
export type SqlSpec = Static<typeof spec> & CommonSpec;

function queryWeakening(before: SqlSpec, after: SqlSpec): string | undefined {
  const count = (pattern: RegExp, { query }: SqlSpec) => query.match(pattern)?.length ?? 0;
  const [tables, filters] = [/\b(from|join)\b/gi, /\b(where|and|having|limit|offset)\b/gi];
  if (count(tables, after) < count(tables, before)) return 'the query reads fewer tables';
  return count(filters, after) === count(filters, before) ? undefined : 'the query has other conditions';
}

export const sqlKind: KindDefinition<SqlSpec, DatabaseTarget> = {
  name: 'sql',
  spec,
  subject: ['ok', 'rows', 'rowCount', 'error', 'durationMs'],
  targetTypes: drivers.map(({ target }) => target.name),
  defaultTarget: 'database',
  load: () => import('./index.ts'),
  check({ query }, findings) {
    if (/(?<!\$)\$\{/.test(query))
      findings.report(['query'], 'a query cannot hold a placeholder; write $1 here, and put the value in "params"');
  },
  repeatable: () => true,
  canPoll: true,
  allowError: ({ type }) => type === 'refusal',
  filling: { query: 'never' },
  authoring: {
    usage: '{target, query (one SELECT, with $1 for params), params?, assertions}',
    couldChangeData: ({ query }) => drivers.some((driver) => driver.couldChangeData(query)),
    sends: () => [],
    correctable: ['query', 'params'],
    weakening: { fields: [], reason: queryWeakening },
    isErrorWithoutRows: (code) => drivers.some((driver) => driver.isErrorWithoutRows(code)),
    form: {
      fields: {
        query: { label: 'Query', syntax: 'text', hint: 'SELECT id FROM orders WHERE status = $1' },
        params: { label: 'Parameters', syntax: 'yaml', hint: '[open]' },
      },
      assertion: { path: 'rowCount', op: 'atLeast', value: '1' },
    },
  },
};
