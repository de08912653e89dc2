/** The fleet's workers and waiting jobs. */

import { sql } from 'kysely';
import type { Scope } from '../health/types.ts';
import type { Queries, Tables } from '../store/tables.ts';
import { answered, databaseTime } from './queue.ts';

/** A worker that has been silent for longer is no longer counted. */
const workerTimeoutMs = 10_000;
const rememberedMs = 86_400_000;
const jobsShown = 1000;

export type Member = Omit<Tables['verdict_workers'], 'seen_at' | 'has_left'>;

export const recordHeartbeat = (queries: Queries, member: Member, hasLeft = false) =>
  queries
    .insertInto('verdict_workers')
    .values({ ...member, seen_at: databaseTime, has_left: Number(hasLeft) })
    .onConflict((conflict) => conflict.column('id').doUpdateSet({ seen_at: databaseTime, has_left: Number(hasLeft) }))
    .execute();

export const forgetOldWorkers = (queries: Queries) =>
  queries.deleteFrom('verdict_workers').where('seen_at', '<', sql<number>`${databaseTime} - ${rememberedMs}`).execute();

export function liveWorkers(queries: Queries, queue?: string) {
  const query = queries
    .selectFrom('verdict_workers')
    .selectAll()
    .select(sql<boolean>`id in (select worker from verdict_jobs where worker is not null)`.as('busy'))
    .where('has_left', '=', 0)
    .where('seen_at', '>', sql<number>`${databaseTime} - ${workerTimeoutMs}`)
    .orderBy('id');
  return (queue === undefined ? query : query.where('queue', '=', queue)).execute();
}

export interface FleetView {
  workers: { id: string; environment: string; seenAt: string; busy: boolean }[];
  waitingJobs: (Scope & { runId?: string; isQuestion?: boolean; tests: number; bookedAt: string })[];
}

export async function fleetView(queries: Queries): Promise<FleetView> {
  const waiting = queries
    .selectFrom('verdict_jobs')
    .select(['about', 'booked_at'])
    .where('worker', 'is', null)
    .where('queue', '!=', answered);
  return {
    workers: (await liveWorkers(queries)).map(({ id, environment, seen_at, busy }) => ({
      ...{ id, environment: JSON.parse(environment), busy },
      seenAt: new Date(seen_at).toISOString(),
    })),
    waitingJobs: (await waiting.orderBy('booked_at').limit(jobsShown).execute()).map(({ about, booked_at }) => ({
      ...JSON.parse(about),
      bookedAt: new Date(booked_at).toISOString(),
    })),
  };
}
