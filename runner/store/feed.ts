/** Reads the feed of alerts, each with how its messages have fared. */
import type { Alert, Delivery } from '../health/alert.ts';
import type { Scope } from '../health/types.ts';
import { groupBy } from '../values/grouping.ts';
import { type Queries, scopeId } from './tables.ts';

const worstFirst: Delivery['state'][] = ['refused', 'pending', 'superseded', 'delivered'];

/** Oldest first. With a limit, the newest so many. */
export async function readFeed(
  queries: Queries,
  { scope, limit }: { scope?: Scope; limit?: number },
): Promise<Alert[]> {
  const alerts = queries
    .selectFrom('verdict_alerts')
    .$if(scope !== undefined, (all) => all.where('verdict_alerts.scope', '=', scopeId(scope as Scope)));
  const feed = alerts.select(['id', 'body']).where('beside', 'is', null).orderBy('id', 'desc');
  const rows = (await (limit === undefined ? feed : feed.limit(limit)).execute()).reverse();
  if (!rows[0]) return [];
  const sent = await alerts
    .innerJoin('verdict_deliveries', 'alert', 'id')
    .select(['id', 'beside', 'name', 'state', 'attempts', 'error'])
    .where('id', '>=', rows[0].id)
    .orderBy('id')
    .orderBy('name')
    .execute();
  const byAlert = groupBy(sent, ({ id, beside }) => String(beside ?? id));
  return rows.map(({ id, body }) => {
    const deliveries = (byAlert.get(String(id)) ?? []).map(({ name, state, attempts, error }) => ({
      channel: name,
      ...{ state, attempts, error: error ?? undefined },
    }));
    const [worst] = worstFirst.flatMap((state) => deliveries.filter((delivery) => delivery.state === state));
    const { state = 'none', attempts = 0, error } = worst ?? {};
    return { id, ...JSON.parse(body), delivery: { state, attempts, error }, deliveries };
  });
}
