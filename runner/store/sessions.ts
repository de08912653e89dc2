/** The Status page's sessions that were signed out of. A session is a secret, so only its hash is kept. */
import { sha256 } from '../../manifest-schema/hash.ts';
import { type Database, storeNow } from './tables.ts';

const retryMs = 2000;
/** Keep rows past their expiry, since a server with a slow clock accepts a session for longer. */
const graceMs = 86_400_000;

export class EndedSessions {
  /** A cache of ended sessions, so that they stay ended while the store is down. */
  readonly #known = new Set<string>();

  constructor(readonly database: Database) {}

  /** Throws if the session is not cached and the store cannot be read. */
  async has(session: string): Promise<boolean> {
    const id = sha256(session);
    if (this.#known.has(id)) return true;
    const query = this.database.read.selectFrom('verdict_ended_sessions').select('id').where('id', '=', id);
    if (await query.executeTakeFirst()) this.#known.add(id);
    return this.#known.has(id);
  }

  /** `endsAt` is the session's expiry. If the store cannot be written, this retries in the background. */
  async add(session: string, endsAt: number): Promise<void> {
    const id = sha256(session);
    if (this.#known.has(id)) return;
    this.#known.add(id);
    await this.#save(id, endsAt);
  }

  async #save(id: string, endsAt: number): Promise<void> {
    try {
      await this.database.write(async (queries) => {
        const longAgo = (await storeNow(queries)) - graceMs;
        await queries.deleteFrom('verdict_ended_sessions').where('ends_at', '<', longAgo).execute();
        await queries
          .insertInto('verdict_ended_sessions')
          .values({ id, ends_at: endsAt })
          .onConflict((conflict) => conflict.doNothing())
          .execute();
      });
    } catch {
      setTimeout(() => this.#save(id, endsAt), retryMs).unref();
    }
  }
}
