import type { TargetBase } from '../../../environments/environment.ts';
import { tlsField } from '../../../manifest-schema/formats/environment.ts';
import { ObjectOf, Text } from '../../../manifest-schema/formats/parts.ts';
import { tablesBy } from '../contents.ts';
import type { SqlDriver } from '../drivers.ts';
import { guardAgainst } from './guard.ts';
import { refusalOf } from './refusal.ts';

export interface PostgresTarget extends TargetBase {
  type: 'postgres';
}

const columnsQuery = `
  SELECT format('%I.%I(%s)', table_schema, table_name,
                string_agg(format('%I %s', column_name, udt_name), ', ' ORDER BY ordinal_position)) AS line
  FROM information_schema.columns
  WHERE table_schema NOT IN ('pg_catalog', 'information_schema')
  GROUP BY table_schema, table_name ORDER BY table_schema, table_name`;

/** What gets past a read-only transaction, or would be refused by one. */
const hasEffects =
  /\b(insert|update|delete|merge|into|nextval|setval|dblink\w*|lo_\w+|query_to_\w+|pg_(terminate|cancel|reload|rotate|promote|switch|create|drop|stat_reset|stat_statements_reset|file|logical|replication_(origin|slot_advance))\w*)\b|U&"/i;

export const postgres: SqlDriver<PostgresTarget> = {
  connect: async (target, environment) => new (await import('./database.ts')).Pool(target, environment),
  couldChangeData: (query) => guardAgainst(query) !== undefined || hasEffects.test(query),
  refusalOf,
  // Class 42 is syntax errors and unknown names.
  isErrorWithoutRows: (code) => /^42\w{3}$/.test(code),
  target: {
    name: 'postgres',
    fields: ObjectOf({ url: Text('A libpq-style URL.'), tls: tlsField }),
    schemes: ['postgres', 'postgresql'],
    // Each query needs a connection, so --concurrency does not raise this limit.
    concurrency: () => 8,
    async read({ name, url }, { findings, resolver }) {
      const problem = url && (await import('./url.ts')).databaseUrlProblem(url, resolver.variables);
      if (problem) findings.report(['url'], `the target "${name}" cannot be used: ${problem}`);
    },
    probe: async ({ url }, limit, variables) => (await import('./probe.ts')).probeDatabase(url, limit, variables),
    contents: tablesBy((target, environment) => postgres.connect(target, environment), columnsQuery),
  },
};
