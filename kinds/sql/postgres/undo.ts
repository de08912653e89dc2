/**
 * How to undo what a test did to its session, and no more. A rollback sees to settings, but session advisory locks
 * and prepared statements outlive it.
 */
import { commands } from './batch.ts';

export interface Undo {
  /** Statements for the start of the transaction. */
  before: string[];
  /** Ends the transaction, also after an error. */
  after: Buffer;
}

/** In a session that is ours alone, whatever is left is the test's. */
export const inOwnSession: Undo = {
  before: [],
  after: commands('ROLLBACK', 'SELECT pg_catalog.pg_advisory_unlock_all()', 'DEALLOCATE ALL'),
};

/**
 * Writes down how to take again the locks that others hold in this session. The server does not tell how many times a
 * lock was taken, so they are counted by releasing them, while a lock for the transaction keeps each from anyone else.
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
 * Behind a pooler the session is others' too, and is ours only until the transaction ends. The savepoint lets the
 * transaction outlast an error.
 */
export const inSharedSession: Undo = {
  before: [noteLocks, 'SAVEPOINT verdict'],
  after: commands('ROLLBACK TO verdict', restore, 'ROLLBACK'),
};
