import { shapeOfPath } from '../safety/text.ts';
import type { Opening } from './guarded-browser.ts';

export interface Destination {
  path: string;
  /** It is a table row's detail page; one of each shape is enough. */
  record?: boolean;
  /** The way through the gate behind which it was found. */
  before?: Opening;
}

/** The paths still to visit. Paths of a new shape come first, so that a calendar cannot use up the page budget. */
export class Frontier {
  readonly #known = new Set<string>();
  readonly #counts = new Map<string, number>();
  /** By how many of the same shape came before. */
  readonly #queues: Destination[][] = [];

  add(destination: Destination): void {
    const { path, record } = destination;
    const count = this.#counts.get(shapeOfPath(path)) ?? 0;
    if (this.#known.has(path) || (record && count > 0)) return;
    this.#known.add(path);
    this.#counts.set(shapeOfPath(path), count + 1);
    this.#queues[count] ??= [];
    this.#queues[count].push(destination);
  }

  next() {
    return this.#queues.find((queue) => queue.length > 0)?.shift();
  }
}
