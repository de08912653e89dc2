import { countsText } from '../../../manifest-schema/summary.ts';
import type { TestResult } from '../../../manifest-schema/types.ts';
import { formatDuration } from '../../values/duration.ts';
import { plural } from '../../values/plain-text.ts';
import { inert, type Style, verdictSymbol } from './style.ts';

const spinner = '⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏';
/** In a larger run, only tests that do not pass get a line of their own. */
const mostListed = 200;

export interface Screen {
  write(text: string): void;
  style: Style;
  /** Whether a line can be redrawn in place. */
  live: boolean;
  columns?: number;
}

/** Shows a run's progress: one redrawn line on a terminal, and plain lines in a log. */
export class Progress {
  readonly #summary = { total: 0, passed: 0, failed: 0, error: 0, skipped: 0 };
  readonly #started = performance.now();
  readonly #timer: NodeJS.Timeout;
  #pending: string[] = [];
  #listed = 0;
  #ticks = 0;

  constructor(
    readonly screen: Screen,
    readonly total: number,
    title: string,
  ) {
    screen.write(screen.style.dim(`Running ${plural(total, 'test')} of ${inert(title)}\n`));
    this.#timer = setInterval(() => this.#draw(), 100).unref();
  }

  add({ key, verdict, durationMs, interrupted }: TestResult): void {
    this.#summary.total++;
    this.#summary[verdict]++;
    if (
      verdict === 'skipped' ||
      interrupted ||
      (verdict === 'passed' && this.total > mostListed) ||
      ++this.#listed > mostListed
    )
      return;
    const { style } = this.screen;
    this.#pending.push(`${verdictSymbol(verdict, style)} ${inert(key)} ${style.dim(formatDuration(durationMs))}\n`);
  }

  /** Prints above the line that is redrawn. */
  say(text: string): void {
    this.#pending.push(text);
    this.#flush('');
  }

  stop(): void {
    clearInterval(this.#timer);
    this.#flush('');
  }

  #draw(): void {
    const { live, columns, style } = this.screen;
    const counts = countsText(this.#summary);
    const status = `${this.#summary.total}/${this.total}${counts && `  ${counts}`}  ${formatDuration(performance.now() - this.#started)}`;
    this.#ticks++;
    if (live)
      this.#flush(
        `${style.cyan(spinner.charAt(this.#ticks % spinner.length))} ${status.slice(0, (columns || 80) - 3)}`,
      );
    else this.#flush(this.#ticks % 100 === 0 ? `… ${status}\n` : '');
  }

  #flush(status: string): void {
    const text = (this.screen.live ? '\r\x1b[K' : '') + this.#pending.join('') + status;
    this.#pending = [];
    if (text) this.screen.write(text);
  }
}
