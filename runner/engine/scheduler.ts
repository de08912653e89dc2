/** Something that only so many tests may use at once: a target, the browser, the run itself. */
export interface Resource {
  free: number;
}

/** Jobs that need the same resources, in order. */
export interface TargetQueue<Job> {
  resources: Resource[];
  jobs: Job[];
  /** A lower rank starts first. Queues must be given sorted by it. */
  rank: number;
  /** The queue's jobs start when this settles. */
  gate?: Promise<unknown>;
}

/**
 * Runs every job. A job takes all its resources at once, so none can deadlock, and a queue that is full or waiting
 * holds up no other. `work` must not reject.
 */
export function schedule<Job>(queues: TargetQueue<Job>[], work: (job: Job) => Promise<void>): Promise<void> {
  return new Promise((resolve) => {
    let left = queues.reduce((sum, queue) => sum + queue.jobs.length, 0);
    const open: { queue: TargetQueue<Job>; next: number }[] = [];
    const pump = () => {
      for (let index = 0; index < open.length; index++) {
        const cursor = open[index] as (typeof open)[number];
        const { resources, jobs } = cursor.queue;
        while (cursor.next < jobs.length && resources.every((resource) => resource.free > 0)) {
          for (const resource of resources) resource.free--;
          void work(jobs[cursor.next++] as Job).then(() => {
            for (const resource of resources) resource.free++;
            left--;
            pump();
          });
        }
        if (cursor.next === jobs.length) open.splice(index--, 1);
      }
      if (left === 0) resolve();
    };
    // It goes first in its rank: it has waited already, and may hold a fixture that others wait for.
    const admit = (cursor: (typeof open)[number]) =>
      open.splice(open.findLastIndex(({ queue }) => queue.rank < cursor.queue.rank) + 1, 0, cursor);
    for (const queue of queues) {
      const cursor = { queue, next: 0 };
      if (!queue.gate) open.push(cursor);
      else void queue.gate.then(() => admit(cursor)).then(pump);
    }
    pump();
  });
}
