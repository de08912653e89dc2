/**
 * How to undo a test's effects on its session. A rollback resets settings, but session advisory locks and prepared
 * statements survive it.
 */
import { commands } from './batch.ts';

export interface Undo {
  /** Statements for the start of the transaction. */
  before: string[];
  /** Ends the transaction, also after an error. */
  after: Buffer;
  /** Replaces `after` in a test that writes. Without it, such a test is the last in its session. */
  afterWrites?: Buffer;
}

/**
 * On a direct connection, every remaining lock and prepared statement is the test's. A test that writes ends its
 * session, since nothing else makes a custom setting such as app.user unset again.
 */
export const inOwnSession: Undo = {
  before: [],
  after: commands('ROLLBACK', 'SELECT pg_catalog.pg_advisory_unlock_all()', 'DEALLOCATE ALL'),
};

/**
 * Saves the SQL that retakes the advisory locks which other clients hold in this session. The server does not report
 * how often a lock was taken, so each is counted by releasing it, under a transaction lock that keeps others out.
 */
const noteLocks = `DO $$
DECLARE lock text; held boolean; again text := '';
BEGIN
  FOR lock IN
    SELECT CASE mode WHEN 'ShareLock' THEN '_shared' ELSE '' END || CASE objsubid
      WHEN 1 THEN format('(%L::int8)', classid::int8 << 32 | objid::int8)
      ELSE format('(%L::int4, %L::int4)', classid::int4, objid::int4) END
    FROM pg_catalog.pg_lock_status() WHERE locktype = 'advisory' AND pid = pg_backend_pid()
  LOOP
    EXECUTE 'SELECT pg_advisory_xact_lock' || lock;
    LOOP
      EXECUTE 'SELECT pg_advisory_unlock' || lock INTO held;
      EXIT WHEN NOT held;
      again := again || 'SELECT pg_advisory_lock' || lock || ';';
    END LOOP;
  END LOOP;
  EXECUTE again;
  again := set_config('verdict.locks', again, true);
END $$`;

const restore = `DO $$
DECLARE prepared text;
BEGIN
  EXECUTE 'SELECT pg_advisory_unlock_all();' || current_setting('verdict.locks');
  FOR prepared IN SELECT name FROM pg_catalog.pg_prepared_statement() WHERE prepare_time >= now() LOOP
    EXECUTE format('DEALLOCATE %I', prepared);
  END LOOP;
END $$`;

/**
 * Behind a pooler, other clients share the session, so the clean-up must happen before the transaction ends. The
 * savepoint keeps the transaction usable after an error.
 */
export const inSharedSession: Undo = {
  before: [noteLocks, 'SAVEPOINT verdict'],
  after: commands('ROLLBACK TO verdict', restore, 'ROLLBACK'),
  afterWrites: commands('ROLLBACK TO verdict', restore, 'DISCARD SEQUENCES', 'ROLLBACK'),
};
