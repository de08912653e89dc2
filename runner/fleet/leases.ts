/**
 * A job from the moment a worker takes it. pg-boss hands jobs out and counts their attempts, but expires one only a
 * fixed time after its start. So a worker holds its job under a short lease, which it renews for as long as it lives.
 */
import { sql } from 'kysely';
import type { Results } from '../../manifest-schema/types.ts';
import type { ActiveRun } from '../health/types.ts';
import { recordPart } from '../store/parts.ts';
import type { EvidenceSource } from '../store/runs.ts';
import type { Queries } from '../store/tables.ts';
import { formatDuration } from '../values/duration.ts';
import { databaseTime, on, type Queues } from './queue.ts';
import type { Member } from './roster.ts';

/** How long after its deadline a worker gets to hand in what it has. */
const graceMs = 30_000;
/** A longer wait for the database is taken for an outage. */
const longestGapMs = 5000;

export interface Lease {
  id: string;
  queue: string;
  worker: string;
  text: string;
  /** Until its run's deadline. */
  leftMs: number;
}

const renewed = { lease_until: sql<number>`${databaseTime} + lease_ms` };

export class Leases {
  #contact = { since: 0, last: -Infinity };

  constructor(readonly queues: Queues) {}

  async take({ id: worker, queue }: Member): Promise<Lease | undefined> {
    const { boss, database } = this.queues;
    if ((await boss.getQueueSize(queue)) === 0) return undefined;
    return database.write(async (queries) => {
      const [job] = await boss.fetch<{ text?: string } | null>(queue, on(queries));
      if (!job) return undefined;
      const row = await queries
        .updateTable('verdict_jobs')
        .set({ worker, ...renewed })
        .where('id', '=', job.id)
        .returning(sql<number>`deadline - ${databaseTime}`.as('leftMs'))
        .executeTakeFirst();
      if (row) return { id: job.id, queue, worker, text: String(job.data?.text), leftMs: row.leftMs };
      // No run awaits it.
      await boss.deleteJob(queue, job.id, on(queries));
      return undefined;
    });
  }

  /** False if the job is no longer this worker's. */
  async renew({ id, worker }: Lease): Promise<boolean> {
    const query = this.queues.database.read.updateTable('verdict_jobs').set(renewed);
    const { numUpdatedRows } = await query.where('id', '=', id).where('worker', '=', worker).executeTakeFirst();
    return numUpdatedRows > 0;
  }

  /** Records a job's results, or why it has none, and gives its run. Does neither if the job is no longer this worker's. */
  handIn(lease: Lease, outcome: Results | string, evidence?: EvidenceSource): Promise<ActiveRun | undefined> {
    return this.queues.database.write(async (queries) => {
      const held = queries.selectFrom('verdict_jobs').select('id').where('id', '=', lease.id);
      if (!(await held.where('worker', '=', lease.worker).executeTakeFirst())) return undefined;
      return this.#end(queries, lease, outcome, evidence);
    });
  }

  /** Queues the jobs of lost workers again, and records as crashed those that nobody will finish. */
  async sweep(tell: (event: string) => void, queue?: string): Promise<void> {
    const { database } = this.queues;
    const startedAt = performance.now();
    const { since, last } = this.#contact;
    // Nobody could renew a lease while the database was away, so none is judged until it has been back for one.
    const inTouchSince = startedAt - last > longestGapMs ? startedAt : since;
    this.#contact.last = -Infinity;
    const overdue = (queries: Queries) => overdueJobs(queries, startedAt - inTouchSince, queue);
    const found = await overdue(database.read).limit(1).execute();
    this.#contact = { since: inTouchSince, last: startedAt };
    if (found.length === 0 || performance.now() - startedAt > longestGapMs) return;
    const events = new Set<string>();
    await database.write(async (queries) => {
      for (const job of await overdue(queries).limit(200).forUpdate().execute())
        events.add(await this.#settle(queries, job));
    });
    for (const event of events) tell(event);
  }

  async #settle(queries: Queries, job: Overdue): Promise<string> {
    const { boss } = this.queues;
    const { id, queue, worker, isLate } = job;
    const crash = async (reason: string) => {
      await this.#end(queries, job, reason);
      return reason;
    };
    const allowed = formatDuration(Math.round(job.deadline - job.booked_at));
    if (isLate) return crash(`no worker ${worker ? 'finished' : 'took'} a job within the run's deadline of ${allowed}`);
    if (!worker) return crash(`a job waited ${formatDuration(job.patience_ms)} with no worker connected`);

    const lost = `the worker ${worker} was lost during a job`;
    await boss.fail(queue, id, {}, on(queries));
    const { state, retryLimit = 0 } =
      (await boss.getJobById(queue, id, { ...on(queries), includeArchive: false })) ?? {};
    if (state !== 'retry') {
      const why = retryLimit > 0 ? `it has cost ${retryLimit + 1} workers` : 'it writes or asks an agent';
      return crash(`${lost}, which is not repeated, as ${why}`);
    }
    await queries.updateTable('verdict_jobs').set({ worker: null }).where('id', '=', id).execute();
    return `${lost}, which waits for another`;
  }

  async #end(queries: Queries, job: Pick<Lease, 'id' | 'queue'>, outcome: Results | string, evidence?: EvidenceSource) {
    await this.queues.boss.deleteJob(job.queue, job.id, on(queries));
    await queries.deleteFrom('verdict_jobs').where('id', '=', job.id).execute();
    return recordPart(queries, job.id, outcome, { evidence });
  }
}

type Overdue = Awaited<ReturnType<ReturnType<typeof overdueJobs>['executeTakeFirstOrThrow']>>;

function overdueJobs(queries: Queries, inTouchMs: number, queue?: string) {
  const isLate = sql<boolean>`deadline + case when worker is null then 0 else ${sql.lit(graceMs)} end < ${databaseTime}`;
  const isLost = sql`worker is not null and lease_until < ${databaseTime}`;
  const lastSeen = sql`(select max(seen_at) from verdict_workers where verdict_workers.queue = verdict_jobs.queue)`;
  const isDeserted = sql`worker is null and booked_at + patience_ms < ${databaseTime}
    and coalesce(${lastSeen}, 0) + patience_ms < ${databaseTime}`;
  const query = queries
    .selectFrom('verdict_jobs')
    .selectAll()
    .select(isLate.as('isLate'))
    .where(sql<boolean>`(${isLate} or lease_ms <= ${inTouchMs} and (${isLost} or ${isDeserted}))`);
  return queue === undefined ? query : query.where('queue', '=', queue);
}
