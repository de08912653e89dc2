/**
 * Thrown for what the source can say and Verdict cannot. Its message goes into the reason of a disabled test, so it
 * never quotes a text that may be a secret.
 */
export class NotCarried extends Error {}

export function refuse(reason: string): never {
  throw new NotCarried(reason);
}

/** The work's result, or undefined after `onRefusal` has been told why there is none. */
export function attempt<T>(work: () => T, onRefusal?: (reason: string) => void): T | undefined {
  try {
    return work();
  } catch (error) {
    if (!(error instanceof NotCarried)) throw error;
    onRefusal?.(error.message);
  }
}
