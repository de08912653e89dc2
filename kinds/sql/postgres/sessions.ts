import { performance } from 'node:perf_hooks';
import type { Cancellation } from '../../../runner/process/cancellation.ts';
import type { Connection } from './connection.ts';

/** This many are opened as soon as they are wanted. */
const FEW = 3;
const LOOK_MS = 20;
/** A session that is still opening is waited for, but only for this many looks. */
const MOST_LOOKS = 5;

/**
 * Lends a pool's connections. Opening one costs as much as fifty quick queries, and gains nothing while Verdict is
 * busier than the database. So past the first few, tests take turns, until the database proves to be the slower.
 */
export class Sessions {
  readonly #idle: Connection[] = [];
  readonly #all = new Set<Connection>();
  /** Each is given a connection, or none if it is to open its own. */
  readonly #waiting: ((free?: Connection) => void)[] = [];
  #opening = 0;
  #turns = 0;
  #isLooking = false;
  #areFewEnough = true;

  constructor(private readonly connect: (cancellation: Cancellation) => Promise<Connection>) {}

  async take(cancellation: Cancellation): Promise<Connection> {
    const mustWait = this.#areFewEnough && this.#all.size + this.#opening >= FEW;
    const free = this.#idle.pop() ?? (mustWait ? await this.#wait() : undefined);
    if (cancellation.reason) {
      if (free) this.giveBack(free);
      throw cancellation.reason;
    }
    if (free) return free;
    this.#opening++;
    const connection = await this.connect(cancellation).finally(() => this.#opening--);
    this.#all.add(connection);
    return connection;
  }

  giveBack(connection: Connection): void {
    this.#turns++;
    connection.isNew = false;
    const next = this.#waiting.shift();
    if (next) next(connection.isUsable ? connection : undefined);
    else if (connection.isUsable) this.#idle.push(connection);
    if (!connection.isUsable && !connection.stopping) this.#all.delete(connection);
  }

  async close(): Promise<void> {
    for (const connection of this.#idle.splice(0)) connection.close();
    await Promise.all([...this.#all].map((connection) => connection.stopping));
  }

  #wait(): Promise<Connection | undefined> {
    if (!this.#isLooking) this.#look();
    return new Promise((resolve) => this.#waiting.push(resolve));
  }

  /** The database is the slower if Verdict is mostly idle, or if no query ends while other work keeps it busy. */
  #look(count = 1): void {
    const [before, turns] = [performance.eventLoopUtilization(), this.#turns];
    this.#isLooking = true;
    setTimeout(() => {
      this.#isLooking = false;
      if (this.#waiting.length === 0) return;
      const isStuck = this.#turns === turns && (this.#opening === 0 || count >= MOST_LOOKS);
      if (!isStuck && performance.eventLoopUtilization(before).utilization >= 0.5) return this.#look(count + 1);
      this.#areFewEnough = false;
      for (const resume of this.#waiting.splice(0)) resume();
    }, LOOK_MS);
  }
}
