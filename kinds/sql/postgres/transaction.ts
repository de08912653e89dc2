/** The statements of a test that has `rollback` or `role`, in order. */
import pg from 'pg';
import { messageOf, TargetError } from '../../../runner/errors/target-error.ts';
import type { QueryResult, Statement, Transaction } from '../drivers.ts';
import { guardError } from '../guard-error.ts';
import { tapFailureIn } from '../misreading.ts';
import { commands, query } from './batch.ts';
import type { Catalogue } from './catalogue.ts';
import type { Answer, Send } from './connection.ts';
import { escapeError, guardAgainst, guardAgainstEscape } from './guard.ts';
import { checkSize, explain, messagesFor, resultOf } from './statement.ts';

const mark = commands('SAVEPOINT verdict_open');
/** Fails unless the transaction is still the one that was marked. */
const stillOpen = Buffer.concat([commands('RELEASE verdict_open'), mark]);

/** Checks what a COMMIT would. */
const checkDeferred = commands('SET CONSTRAINTS ALL IMMEDIATE');

/** Defers again what the schema defers, as the query may be a function that relies on it. */
const deferAgain = commands(`DO $$
DECLARE names text;
BEGIN
  SELECT string_agg(name, ', ') INTO names FROM (
    SELECT format('%s.%I', connamespace::regnamespace, conname) AS name FROM pg_catalog.pg_constraint
    WHERE (connamespace, conname) IN (SELECT connamespace, conname FROM pg_catalog.pg_constraint WHERE condeferred)
      AND has_schema_privilege(connamespace, 'USAGE') AND NOT pg_is_other_temp_schema(connamespace)
    GROUP BY connamespace, conname HAVING bool_and(condeferrable)
  ) deferred;
  IF names IS NOT NULL THEN EXECUTE 'SET CONSTRAINTS ' || names || ' DEFERRED'; END IF;
END $$`);

function guarded(statement: Statement, mayWrite: boolean): Buffer[] {
  const objection = (mayWrite ? guardAgainstEscape : guardAgainst)(statement.query);
  if (objection) throw (mayWrite ? escapeError : guardError)(objection);
  return [...messagesFor(statement), stillOpen];
}

function takeRole(role: string): Buffer {
  // Even in quotes, "none" means the connection's user.
  if (role === 'none' || role.includes('\0')) throw new Error(`${JSON.stringify(role)} cannot be the name of a role`);
  return commands(`SET LOCAL ROLE ${pg.escapeIdentifier(role)}`);
}

/** Names the part of the set-up that failed. A refusal becomes a plain error, which `allowError` cannot accept. */
function failureOf(part: string, error: unknown): Error {
  const message = `${part} failed: ${messageOf(error)}`;
  if (!(error instanceof TargetError)) return new Error(message);
  return error.type === 'refusal'
    ? new Error(`${message} (${error.code})`)
    : new TargetError(error.type, message, error.code);
}

/** Throws for any statement that may not run, before one is sent. Gives the work to do in the open transaction. */
export function prepare(transaction: Transaction, catalogue: Catalogue): (send: Send) => Promise<QueryResult> {
  const { before, role, mayWrite } = transaction;
  const setUp = before.map((statement, index): [string, Buffer[]] => {
    try {
      return [`before[${index}]`, guarded(statement, mayWrite)];
    } catch (error) {
      throw failureOf(`before[${index}]`, error);
    }
  });
  if (before.length > 0) setUp.push(['checking the deferred constraints of "before"', [checkDeferred, deferAgain]]);
  if (role !== undefined) setUp.push([`taking the role "${role}"`, [takeRole(role)]]);
  const underTest = [...guarded(transaction, mayWrite), ...(mayWrite ? [checkDeferred] : [])];

  return async (send) => {
    const accepted = (answer: Answer, byStatement = false) => {
      if (answer.failure) throw explain(answer.failure, answer.isLost, byStatement, answer.durationMs, mayWrite);
      return answer;
    };
    accepted(await send([mark]));
    for (const [part, messages] of setUp) {
      const answer = await send(messages);
      try {
        const { batch } = accepted(answer, true);
        checkSize(batch);
        const failure = tapFailureIn(batch.rows);
        if (failure) throw new Error(`pgTAP reports: ${failure}`);
      } catch (error) {
        throw failureOf(part, error);
      }
    }
    const answer = accepted(await send(underTest), true);
    // Asked inside the transaction, where the types that it created still exist.
    const result = await resultOf(answer, catalogue, async (question) => accepted(await send(query(question))).batch);
    const count = result.columns.length === 0 ? / (\d+)$/.exec(answer.batch.tag ?? '') : null;
    return count ? { ...result, affected: Number(count[1]) } : result;
  };
}
