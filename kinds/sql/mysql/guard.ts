import { escapingQuotes, escapingUnder, scan } from './scanner.ts';

const queries = ['SELECT', 'WITH', 'VALUES', 'TABLE', 'SHOW', 'EXPLAIN', 'DESCRIBE', 'DESC'];

/**
 * Why a statement may not run, if it may not. A read-only transaction does not stop statements that commit by
 * themselves, or INTO OUTFILE. Where a quote ends depends on the server's sql_mode: without it, every reading must pass.
 */
export function guardAgainst(sql: string, sqlMode?: string): string | undefined {
  const readings = sqlMode === undefined ? escapingQuotes : [escapingUnder(sqlMode)];
  return readings.map((escaping) => objectionTo(sql, escaping)).find(Boolean);
}

/** Whether some sql_mode makes a statement a harmless query. */
export const passesInSomeMode = (sql: string) => escapingQuotes.some((escaping) => !objectionTo(sql, escaping));

function objectionTo(sql: string, escaping: string): string | undefined {
  if (sql.includes('\0')) return 'the query holds a NUL character';
  const { tokens, isComplete } = scan(sql, escaping);
  if (tokens.some((token) => /^\/\*M?!/.test(token))) return 'the query holds an executable comment';
  const first = tokens.find((token) => token !== '(' && !token.startsWith('/*'));
  if (first === undefined) return 'the query is empty';
  if (!queries.includes(first)) return `${/^\w+$/.test(first) ? first : 'this'} is not a query`;
  if (!isComplete) return undefined;
  for (const [at, token] of tokens.entries()) {
    const next = tokens[at + 1];
    if (token === ';' && next !== undefined && next !== ';') return 'the query holds several statements';
    // A number or \N needs no blank after it: 1.0INTO.
    if (/^(\d*(E\d+)?|N)INTO$/.test(token)) return 'INTO writes to a table, a file or a variable';
    if (/^\/\*.*(SET_VAR|MAX_\w+_TIME)/s.test(token)) return "a hint may not change the session's settings";
    // INSERT() and REPLACE() are functions on text, and any word may name a column after a dot.
    const writes = /^(UPDATE|DELETE)$/.test(token) || (/^(INSERT|REPLACE)$/.test(token) && next !== '(');
    if (writes && tokens[at - 1] !== '.') return `${token} is for writing`;
  }
  return undefined;
}
