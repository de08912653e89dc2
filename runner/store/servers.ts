/** Which manifest is in force, where several servers on one store hold the same project. */
import { type Queries, storeNow } from './tables.ts';

/** A server that has been silent for longer has gone. */
const serverTimeoutMs = 15_000;
const manifestsRemembered = 20;

/** A server, as the holder of one project's manifest. */
export interface Holder {
  serverId: string;
  /** A hash of the host name and manifest paths. A server that starts with the same hash replaces the previous one. */
  place: string;
  /** When the newest of the files was written. */
  modifiedAt: number;
}

export interface ManifestInForce {
  hash: string;
  modifiedAt: number;
  /** Servers' ids, by place. */
  holders: Record<string, string>;
  /** The hashes of the manifests that this one has replaced. */
  replaced: string[];
}

export async function markServerAlive(queries: Queries, id: string): Promise<void> {
  const now = await storeNow(queries);
  await queries
    .deleteFrom('verdict_servers')
    .where('seen_at', '<', now - serverTimeoutMs)
    .execute();
  await queries
    .insertInto('verdict_servers')
    .values({ id, seen_at: now })
    .onConflict((conflict) => conflict.column('id').doUpdateSet({ seen_at: now }))
    .execute();
}

export const markServerGone = (queries: Queries, id: string) =>
  queries.deleteFrom('verdict_servers').where('id', '=', id).execute();

/** Whether a manifest replaces the one in force even while that is held: it has the same place, or is newer. */
const isNewer = ({ holders, replaced, modifiedAt }: ManifestInForce, hash: string, holder: Holder) =>
  holder.place in holders || (!replaced.includes(hash) && holder.modifiedAt >= modifiedAt);

/** An older manifest is superseded while a live server holds the current one. So a rollback works; a late server waits. */
export async function isSuperseded(
  queries: Queries,
  inForce: ManifestInForce | undefined,
  hash: string,
  holder: Holder,
) {
  if (!inForce || inForce.hash === hash || isNewer(inForce, hash, holder)) return false;
  const since = (await storeNow(queries)) - serverTimeoutMs;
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
  // Mark it replaced only if this one is newer, so that it can return after its server restarts.
  if (earlier && isNewer(earlier, hash, holder)) replaced.push(earlier.hash);
  return { hash, modifiedAt, holders: { [place]: serverId }, replaced: replaced.slice(-manifestsRemembered) };
}
