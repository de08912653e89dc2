/** A question to a model as a job, so that only workers need the model's key. */

import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Scope } from '../health/types.ts';
import { scopeId } from '../store/tables.ts';
import type { Dispatcher } from './dispatcher.ts';
import { answered } from './queue.ts';

const deadlineMs = 15 * 60_000;

export interface Question {
  /** A target of the worker's environment. */
  model: string;
  prompt: string;
}

/** Gives the model's answer. However it ends the job is removed, which stops a worker that still has it. */
export async function askFleet(fleet: Dispatcher, scope: Scope, question: Question, signal: AbortSignal) {
  const { queues, leaseMs } = fleet;
  const { database } = queues;
  const { project, environment } = scope;
  if ((await fleet.workersFor(environment)) === 0)
    throw new Error(`no worker of ${environment} is connected to ask the model; start one with "verdict worker"`);
  const [id, queue] = [randomUUID(), queues.nameOf(environment)];
  await queues.make(queue);
  const about = { project, environment, tests: 0, isQuestion: true };
  // Each try is paid for.
  const job = { id, text: JSON.stringify(question), about, retryLimit: 0 };
  const terms = { queue, scope: scopeId(scope), deadlineMs, leaseMs, patienceMs: leaseMs };
  await database.write((queries) => queues.book(queries, [job], terms));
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
    await database.write((queries) => queues.remove(queries, { id, queue }));
  }
}
