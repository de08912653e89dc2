import { availableParallelism } from 'node:os';
import type { Target } from '../../../environments/environment.ts';
import { Launcher } from '../../../kinds/browser/launch.ts';
import { SignIns } from '../../../kinds/browser/sign-in.ts';
import type { RunContext } from '../../../kinds/kind.ts';
import { Guard, Habits } from './guard.ts';
import { GuardedBrowser } from './guarded-browser.ts';

const MOST_BROWSERS = 4;

/**
 * The browsers and the action budget of one exploration. A guard covers a whole browser and cannot tell its pages
 * apart, so each concurrent page gets its own browser.
 */
export class BrowserPool {
  /** Whether an action was refused because the budget was used up. */
  isSpent = false;
  readonly #size: number;
  readonly #all: GuardedBrowser[] = [];
  readonly #idle: GuardedBrowser[] = [];
  readonly #waiting: ((browser: GuardedBrowser) => void)[] = [];
  readonly #habits = new Habits();
  /** Actions that looking around leaves for the trials. */
  readonly #reserve: number;

  constructor(
    readonly run: RunContext,
    readonly target: Target,
    private readonly executable: string,
    private actionsLeft: number,
  ) {
    this.#size = Math.min(availableParallelism() + 1, MOST_BROWSERS, target.concurrency ?? Infinity);
    this.#reserve = Math.max(0, actionsLeft - 30) / 2;
  }

  /** Takes clicks or inputs from the budget. False if too few are left. */
  spend(actions: number, purpose: 'looking' | 'trial'): boolean {
    const isThere = actions <= this.actionsLeft - (purpose === 'looking' ? this.#reserve : 0);
    if (isThere) this.actionsLeft -= actions;
    else this.isSpent = true;
    return isThere;
  }

  async withBrowser<T>(work: (browser: GuardedBrowser) => Promise<T>): Promise<T> {
    const browser =
      this.#idle.pop() ??
      (this.#all.length < this.#size
        ? this.#launch()
        : await new Promise<GuardedBrowser>((take) => this.#waiting.push(take)));
    try {
      return await work(browser);
    } finally {
      const next = this.#waiting.shift();
      if (next) next(browser);
      else this.#idle.push(browser);
    }
  }

  async close(): Promise<void> {
    this.#waiting.length = 0;
    await Promise.all(this.#all.map(({ launcher }) => launcher.close()));
  }

  #launch(): GuardedBrowser {
    const { run, target } = this;
    const launcher = new Launcher(this.executable, run.environment.variables);
    const signIns = this.#all[0]?.signIns ?? new SignIns(run, launcher);
    const browser = new GuardedBrowser(run, target, new Guard(run, target, this.#habits), launcher, signIns);
    this.#all.push(browser);
    return browser;
  }
}
