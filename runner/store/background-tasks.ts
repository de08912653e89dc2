import { Cancellation } from '../process/cancellation.ts';
import type { Store } from './store.ts';

/** Repeats tasks that use the store, surviving its failures. Each has its own loop, so a slow one delays no other. */
export class BackgroundTasks {
  readonly #stopped = new Cancellation();
  readonly #loops: Promise<void>[] = [];
  #lastError = { text: '', at: 0 };

  constructor(
    readonly store: Store,
    readonly warn: (message: string) => void,
  ) {}

  every(ms: number, task: () => Promise<unknown>): void {
    const loop = async () => {
      while (!this.#stopped.reason) {
        await task().catch(this.reportError);
        await this.#stopped.sleep(ms).catch(() => {});
      }
    };
    this.#loops.push(loop());
  }

  readonly reportError = (error: unknown): void => {
    const text = this.store.errorText(error);
    if (text === this.#lastError.text && Date.now() - this.#lastError.at < 60_000) return;
    this.#lastError = { text, at: Date.now() };
    this.warn(`the store failed: ${text}`);
  };

  async stop(): Promise<void> {
    this.#stopped.cancel(new Error('stopped'));
    await Promise.all(this.#loops);
  }
}
