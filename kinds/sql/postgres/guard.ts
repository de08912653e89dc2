/** The first word of a statement, past blanks, comments and opening brackets, and the text after it. */
function firstWord(sql: string): [word: string, rest: string] {
  let depth = 0;
  const token = /\/\*|\*\/|--|[A-Za-z_][\w$]*|[^\s(]/g;
  for (let match = token.exec(sql); match; match = token.exec(sql)) {
    // PostgreSQL's block comments nest.
    if (match[0] === '/*') depth++;
    else if (depth > 0) depth -= match[0] === '*/' ? 1 : 0;
    else if (match[0] === '--') token.lastIndex += sql.slice(token.lastIndex).search(/[\r\n]|$/);
    else return [match[0].toUpperCase(), sql.slice(token.lastIndex)];
  }
  return ['', ''];
}

const queries = ['SELECT', 'WITH', 'VALUES', 'TABLE'];

/**
 * Why a statement may not run, if it may not. A read-only transaction stops writes by a query; it does not stop
 * COMMIT, DO, COPY, LOCK or SET, so only queries get as far as running.
 */
export function guardAgainst(sql: string): string | undefined {
  const [word, rest] = firstWord(sql);
  if (queries.includes(word) || word === 'SHOW') return undefined;
  if (word !== 'EXPLAIN') return word ? `${word} is not a query` : 'the query is empty';
  // With ANALYZE it runs the statement, and some that write get past the read-only check.
  const runs = /\banaly[sz]e\b/i.test(rest) && /\b(create|refresh|into|execute|declare)\b/i.test(rest);
  return runs ? 'EXPLAIN ANALYZE would run a statement that may write' : undefined;
}

/** The rest control the transaction, or act outside it: COPY, LOAD, DEALLOCATE, DISCARD, CHECKPOINT and the like. */
const undoable =
  `${queries.join(' ')} SHOW EXPLAIN INSERT UPDATE DELETE MERGE TRUNCATE CREATE ALTER DROP COMMENT GRANT REVOKE
  REASSIGN SECURITY REFRESH REINDEX CLUSTER ANALYZE ANALYSE SET RESET LOCK DO CALL PREPARE EXECUTE DECLARE FETCH MOVE NOTIFY`.split(
    /\s+/,
  );

/** Why a statement may not run in a test that writes. The server itself refuses a COMMIT within DO or CALL. */
export function guardAgainstEscape(sql: string): string | undefined {
  const [word, rest] = firstWord(sql);
  if (!word) return 'the statement is empty';
  if (word === 'PREPARE' && firstWord(rest)[0] === 'TRANSACTION') return 'PREPARE TRANSACTION is not allowed';
  return undoable.includes(word) ? undefined : `a statement cannot start with ${word}`;
}

export const escapeError = (reason: string) =>
  new Error(`${reason}; with "rollback", each statement stands alone and stays inside the test's transaction`);
