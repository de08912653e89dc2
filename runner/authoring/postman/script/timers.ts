/** The callbacks of `setTimeout`, which run in the order of their times once a script has ended. */
import { longestTimer } from '../../../process/cancellation.ts';
import { refuse } from '../../convert/refusal.ts';

/** A callback may set a timer again, without end. */
const mostTimers = 50;

export class Timers {
  readonly #waiting: { at: number; callback(): void }[] = [];
  #count = 0;
  /** How long they have held up the next request. */
  elapsedMs = 0;

  add(delay: unknown, callback: () => void): void {
    // Scripts often write `[1000]`.
    const ms = Array.isArray(delay) && delay.length === 1 ? delay[0] : delay;
    const at = typeof ms === 'number' ? this.elapsedMs + Math.max(Math.ceil(ms), 1) : Number.NaN;
    if (!(at <= longestTimer)) refuse('the length of this wait');
    if (++this.#count > mostTimers) refuse(`setting more than ${mostTimers} timers`);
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
