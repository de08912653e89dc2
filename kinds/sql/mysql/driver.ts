import type { TargetBase } from '../../../environments/environment.ts';
import { tlsField } from '../../../manifest-schema/formats/environment.ts';
import { ObjectOf, Text } from '../../../manifest-schema/formats/parts.ts';
import { tablesBy } from '../contents.ts';
import type { SqlDriver } from '../drivers.ts';
import { guardError } from '../guard-error.ts';
import { guardAgainst, passesInSomeMode } from './guard.ts';

export interface MysqlTarget extends TargetBase {
  type: 'mysql';
}

const columnsQuery = `
  SELECT CONCAT(table_name, '(',
                GROUP_CONCAT(column_name, ' ', data_type ORDER BY ordinal_position SEPARATOR ', '), ')') AS line
  FROM information_schema.columns WHERE table_schema = DATABASE() GROUP BY table_name ORDER BY table_name`;

/** What gets past a read-only transaction, or would be refused by one. */
const hasEffects = /\b(nextval|setval|next\s+value|load_file|sys_(exec|eval))\b/i;

export const mysql: SqlDriver<MysqlTarget> = {
  connect: async (target, environment) => new (await import('./database.ts')).ReadOnlyPool(target, environment),
  couldChangeData: (query) => guardAgainst(query) !== undefined || hasEffects.test(query),
  refusalOf(query, mayWrite) {
    if (mayWrite) return new Error('"rollback" needs a postgres target');
    const objection = guardAgainst(query);
    return objection && !passesInSomeMode(query) ? guardError(objection) : undefined;
  },
  // Syntax errors, and names that are unknown, ambiguous or denied.
  isErrorWithoutRows: (code) => /^(1049|1052|1054|1064|1142|1143|1146|1305)$/.test(code),
  target: {
    name: 'mysql',
    fields: ObjectOf({ url: Text('A mysql:// URL, for MySQL or MariaDB.'), tls: tlsField }),
    schemes: ['mysql', 'mariadb'],
    // Each query needs a connection, so --concurrency does not raise this limit.
    concurrency: () => 8,
    async read({ name, url }, { findings }) {
      const problem = url && (await import('./url.ts')).urlProblem(url);
      if (problem) findings.report(['url'], `the target "${name}" cannot be used: ${problem}`);
    },
    probe: async ({ url }, limit) => (await import('./probe.ts')).probeDatabase(url, limit),
    contents: tablesBy((target, environment) => mysql.connect(target, environment), columnsQuery),
  },
};
