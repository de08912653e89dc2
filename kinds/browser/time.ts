import { Cancellation } from '../../runner/process/cancellation.ts';

/** The work's outcome, or undefined if it takes too long. A hung page or browser never answers at all. */
export async function inTime<T>(ms: number, work: Promise<T>): Promise<T | undefined> {
  return new Cancellation().within(ms, (limit) =>
    limit.race(work).catch((error) => {
      if (error !== limit.reason) throw error;
      return undefined;
    }),
  );
}

export const millisecondsSince = (start: number) => Math.round(performance.now() - start);
