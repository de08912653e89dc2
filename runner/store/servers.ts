/** Which manifest is in force, where several servers on one store hold the same project. */
import { type Queries, storeNow } from './tables.ts';

/** A server that has been silent for longer has gone. */
const presentMs = 15_000;
const manifestsRemembered = 20;

/** A server, as the holder of one project's manifest. */
export interface Holder {
  serverId: string;
  /** The machine and the files. A server that starts on the same ones takes the last one's place. */
  place: string;
  /** When the newest of the files was written. */
  modifiedAt: number;
}

export interface ManifestInForce {
  hash: string;
  modifiedAt: number;
  /** Servers' ids, by place. */
  holders: Record<string, string>;
  /** The hashes of those that it has replaced. */
  replaced: string[];
}

export async function markServerAlive(queries: Queries, id: string): Promise<void> {
  const now = await storeNow(queries);
  await queries
    .deleteFrom('verdict_servers')
    .where('seen_at', '<', now - presentMs)
    .execute();
  await queries
    .insertInto('verdict_servers')
    .values({ id, seen_at: now })
    .onConflict((conflict) => conflict.column('id').doUpdateSet({ seen_at: now }))
    .execute();
}

export const markServerGone = (queries: Queries, id: string) =>
  queries.deleteFrom('verdict_servers').where('id', '=', id).execute();

/** Whether a manifest takes the place of the one in force by right, and not just because nobody else holds that. */
const isNewer = ({ holders, replaced, modifiedAt }: ManifestInForce, hash: string, holder: Holder) =>
  holder.place in holders || (!replaced.includes(hash) && holder.modifiedAt >= modifiedAt);

/** An older manifest waits for as long as another server holds the one in force. So a rollback takes effect, and a laggard does not. */
export async function isSuperseded(
  queries: Queries,
  inForce: ManifestInForce | undefined,
  hash: string,
  holder: Holder,
) {
  if (!inForce || inForce.hash === hash || isNewer(inForce, hash, holder)) return false;
  const since = (await storeNow(queries)) - presentMs;
  const others = queries.selectFrom('verdict_servers').select('id').where('id', 'in', Object.values(inForce.holders));
  return (await others.where('seen_at', '>', since).executeTakeFirst()) !== undefined;
}

export function heldBy(earlier: ManifestInForce | undefined, hash: string, holder: Holder): ManifestInForce {
  const { serverId, place, modifiedAt } = holder;
  if (earlier?.hash === hash) {
    const holders = Object.entries({ ...earlier.holders, [place]: serverId }).slice(-manifestsRemembered);
    return { ...earlier, holders: Object.fromEntries(holders) };
  }
  const replaced = earlier?.replaced.filter((other) => other !== hash) ?? [];
  // A newer manifest whose server is only restarting must be able to come back.
  if (earlier && isNewer(earlier, hash, holder)) replaced.push(earlier.hash);
  return { hash, modifiedAt, holders: { [place]: serverId }, replaced: replaced.slice(-manifestsRemembered) };
}
