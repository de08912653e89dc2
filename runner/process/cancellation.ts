export class TimedOut extends Error {}

/** A longer delay would make a timer fire at once. */
export const longestTimer = 2 ** 31 - 1;

/** A lightweight cancellation token. An AbortController for each test would cost more than a loopback request. */
export class Cancellation {
  reason: Error | undefined;
  #listeners: ((reason: Error) => void)[] = [];

  /** Calls the listener on cancellation, or now if already cancelled. Returns a function that unsubscribes. */
  listen(listener: (reason: Error) => void): () => void {
    if (this.reason) listener(this.reason);
    else this.#listeners.push(listener);
    return () => {
      const index = this.#listeners.indexOf(listener);
      if (index >= 0) this.#listeners.splice(index, 1);
    };
  }

  cancel(reason: Error): void {
    if (this.reason) return;
    this.reason = reason;
    for (const listener of this.#listeners.splice(0)) listener(reason);
  }

  /** The work's outcome, or the reason for cancelling if that comes first. */
  race<T>(work: Promise<T>): Promise<T> {
    return new Promise((resolve, reject) => {
      const unsubscribe = this.listen(reject);
      work.then(
        (value) => {
          unsubscribe();
          resolve(value);
        },
        (error) => {
          unsubscribe();
          reject(error);
        },
      );
    });
  }

  /** Runs work under a cancellation of its own, which fires with this one or after `ms`. */
  async within<T>(ms: number, work: (cancellation: Cancellation) => Promise<T>, what = 'it'): Promise<T> {
    const inner = new Cancellation();
    const unsubscribe = this.listen((reason) => inner.cancel(reason));
    const timer = setTimeout(
      () => inner.cancel(new TimedOut(`${what} timed out after ${ms} ms`)),
      Math.min(ms, longestTimer),
    );
    try {
      return await work(inner);
    } finally {
      clearTimeout(timer);
      unsubscribe();
    }
  }

  sleep(ms: number): Promise<void> {
    let timer: NodeJS.Timeout;
    const elapsed = new Promise<void>((resolve) => {
      timer = setTimeout(resolve, Math.min(ms, longestTimer));
    });
    return this.race(elapsed).finally(() => clearTimeout(timer));
  }
}
