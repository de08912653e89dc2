/** A question to a model as a job, so that only workers need the model's key. */

import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Scope } from '../health/types.ts';
import { scopeId } from '../store/tables.ts';
import type { Dispatcher } from './dispatcher.ts';
import { answered, databaseTime, on } from './queue.ts';

const deadlineMs = 15 * 60_000;

export interface Question {
  /** A target of the worker's environment. */
  model: string;
  prompt: string;
}

/** Gives the model's answer. However it ends the job is removed, which stops a worker that still has it. */
export async function askFleet(fleet: Dispatcher, scope: Scope, question: Question, signal: AbortSignal) {
  const { queues, leaseMs } = fleet;
  const { boss, database } = queues;
  const { project, environment } = scope;
  if ((await fleet.workersFor(environment)) === 0)
    throw new Error(`no worker of ${environment} is connected to ask the model; start one with "verdict worker"`);
  const [id, queue] = [randomUUID(), queues.nameOf(environment)];
  await queues.make(queue);
  await database.write(async (queries) => {
    // A person waits for it, and each try is paid for.
    const job = { id, name: queue, data: { text: JSON.stringify(question) }, priority: 1, retryLimit: 0 };
    await boss.insert([job], on(queries));
    const { now } = await queries.selectNoFrom(databaseTime.as('now')).executeTakeFirstOrThrow();
    const about = JSON.stringify({ project, environment, tests: 0, isQuestion: true });
    const terms = { booked_at: now, deadline: now + deadlineMs, lease_ms: leaseMs, patience_ms: leaseMs };
    await queries
      .insertInto('verdict_jobs')
      .values({ id, queue, scope: scopeId(scope), about, ...terms })
      .execute();
  });
  try {
    for (; !signal.aborted; await sleep(200, undefined, { ref: false })) {
      const jobs = database.read.selectFrom('verdict_jobs').select(['queue', 'about']);
      const row = await jobs.where('id', '=', id).executeTakeFirst();
      if (!row) throw new Error('the job was dropped; give servers and workers the same release of Verdict');
      if (row.queue !== answered) continue;
      const outcome: { answer: string } | string = JSON.parse(row.about);
      if (typeof outcome === 'string') throw new Error(outcome);
      return outcome.answer;
    }
    throw new Error('it was cancelled');
  } finally {
    await database.write(async (queries) => {
      await boss.deleteJob(queue, id, on(queries));
      await queries.deleteFrom('verdict_jobs').where('id', '=', id).execute();
    });
  }
}
