import { availableParallelism } from 'node:os';
import type { Target } from '../../environments/environment.ts';
import type { Registry } from '../../kinds/definition.ts';
import type { TestPlan } from './plan.ts';
import type { RunOptions } from './run.ts';
import type { Resource, TargetQueue } from './scheduler.ts';

export const targetsToPrepare = ({ targets, awaits }: TestPlan) => (awaits ? [...targets, ...awaits] : targets);

/** Groups tests by what they compete for: the run's own bound, their targets and the browser. */
export function queuesOf<Job extends { plan: TestPlan }>(
  jobs: Job[],
  { targetTypes }: Registry,
  { concurrency, rank: rankOf }: Pick<RunOptions, 'concurrency' | 'rank'>,
  gateOf: (plan: TestPlan) => Promise<unknown> | undefined,
) {
  const run: Resource = { free: concurrency ?? Infinity };
  // Beyond about two pages a core, pages only slow each other down.
  const browser: Resource = { free: concurrency ?? Math.min(16, 2 * availableParallelism()) };
  const slots = new Map<Target, Resource>();
  const slotsOf = (target: Target) => {
    const free =
      target.concurrency ?? targetTypes.get(target.type)?.concurrency?.(target, concurrency) ?? concurrency ?? 16;
    if (!slots.has(target)) slots.set(target, { free });
    return slots.get(target) as Resource;
  };
  const queues = new Map<string, TargetQueue<Job>>();
  for (const job of jobs) {
    const { targets, test, fixtures } = job.plan;
    const needsPage = test.steps.some(({ definition }) => definition.opensPages);
    const awaited = targetsToPrepare(job.plan);
    const names = awaited.length === 1 ? awaited[0]?.name : awaited.map(({ name }) => name).join();
    // A fixture may be what the first tests wait for.
    const rank = rankOf && !job.plan.fixture ? rankOf(test) : 0;
    const id = `${rank} ${targets.length}${needsPage ? ' ' : ':'}${names}${fixtures ? ` ${fixtures.map((needed) => needed.test.key)}` : ''}`;
    let queue = queues.get(id);
    if (!queue) {
      queue = {
        resources: [run, ...targets.map(slotsOf), ...(needsPage ? [browser] : [])],
        jobs: [],
        rank,
        gate: gateOf(job.plan),
      };
      queues.set(id, queue);
    }
    queue.jobs.push(job);
  }
  // Within a rank, start the queues that need the most resources first, or the others would starve them.
  return [...queues.values()].sort((a, b) => a.rank - b.rank || b.resources.length - a.resources.length);
}
