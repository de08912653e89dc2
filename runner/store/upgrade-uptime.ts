/** Fills in uptime from the runs of a store that kept none. */
import type { Results } from '../../manifest-schema/types.ts';
import type { RunSummary } from '../health/types.ts';
import { whyUnchecked } from '../health/unchecked.ts';
import { listingOf, runEvents } from '../uptime/events.ts';
import { dayMs } from '../uptime/types.ts';
import { readResults } from './runs.ts';
import { readHeads, readScope } from './scopes.ts';
import { type Queries, scopeId, storeNow } from './tables.ts';
import { daysKept, logEvents } from './uptime-log.ts';

export async function upgradeUptime(queries: Queries): Promise<void> {
  const now = await storeNow(queries);
  const since = now - daysKept * dayMs;
  for (const scope of await readHeads(queries)) {
    const state = await readScope(queries, scope);
    const runs = queries.selectFrom('verdict_runs').select(['seq', 'summary']).where('scope', '=', scopeId(scope));
    const lastSeen = new Map<string, number>();
    for (const { seq, summary } of await runs.where('at', '>=', since).orderBy('at').execute()) {
      if (!summary) continue;
      const head: RunSummary = JSON.parse(summary);
      const run = { ...head, results: await readResults(queries, seq) } as unknown as Results;
      const events = runEvents(state, run, { source: head.imported ? 'import' : 'server', receivedAt: now });
      for (const { key, at } of events) lastSeen.set(key, Math.max(at, lastSeen.get(key) ?? at));
      await logEvents(queries, scope, events, now);
    }
    // The store does not say when a test was retired or edited, so the last that was seen of it stands in.
    const listings = [...state.tests.values()].flatMap((test) => {
      const seenAt = lastSeen.get(test.key);
      if (seenAt !== undefined) {
        const listing = listingOf(test, seenAt + 1);
        if (listing.kind !== 'listed' || whyUnchecked(test, state, seenAt)) return listing;
        return test.specHash ? { ...listing, kind: 'confirmed' as const } : [];
      }
      if (test.newest) return listingOf(test, Math.round(test.newest.at));
      return test.retired || whyUnchecked(test, state, now) ? listingOf(test, now) : [];
    });
    await logEvents(queries, scope, listings, now);
  }
}
