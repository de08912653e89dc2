/** The callbacks of `setTimeout`, which run in the order of their times once a script has ended. */
import { refuse } from '../../convert/refusal.ts';

/** A longer wait is a part of what is tested, as when a token is to expire. */
const longestMs = 10_000;

export class Timers {
  readonly #waiting: { at: number; callback(): void }[] = [];
  /** How long they have held up the next request. */
  elapsedMs = 0;

  add(delay: unknown, callback: () => void): void {
    // Scripts often write `[1000]`.
    const ms = Array.isArray(delay) && delay.length === 1 ? delay[0] : delay;
    const at = typeof ms === 'number' ? this.elapsedMs + Math.max(Math.ceil(ms), 1) : Number.NaN;
    if (!(at <= longestMs)) refuse('a wait that may be longer than ten seconds');
    this.#waiting.push({ at, callback });
  }

  run(): void {
    for (;;) {
      const next = this.#waiting.sort((a, b) => a.at - b.at).shift();
      if (!next) return;
      this.elapsedMs = next.at;
      next.callback();
    }
  }
}
