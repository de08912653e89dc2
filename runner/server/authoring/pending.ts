import { randomUUID } from 'node:crypto';

export const pendingLimits = { count: 20, ageMs: 30 * 60_000 };

/** What waits for approval. It holds an environment's secrets, so the page gets only an id, and it is not kept for long. */
export class Pending<T> {
  readonly #waiting = new Map<string, { value: T; timer: NodeJS.Timeout }>();

  /** Where there is no room, the oldest gives way. */
  keep(value: T): string {
    const [oldest] = this.#waiting.keys();
    if (oldest && this.#waiting.size >= pendingLimits.count) this.drop(oldest);
    const id = randomUUID();
    this.#waiting.set(id, { value, timer: setTimeout(() => this.drop(id), pendingLimits.ageMs).unref() });
    return id;
  }

  get(id: string): T | undefined {
    return this.#waiting.get(id)?.value;
  }

  drop(id: string): void {
    clearTimeout(this.#waiting.get(id)?.timer);
    this.#waiting.delete(id);
  }
}
