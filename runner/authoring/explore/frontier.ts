import { shapeOfPath } from '../safety/text.ts';

/** The paths still to visit. Paths of a new shape come first, so that a calendar cannot use up the page budget. */
export class Frontier {
  readonly #known = new Set<string>();
  readonly #counts = new Map<string, number>();
  /** By how many of the same shape came before. */
  readonly #queues: { path: string; record: boolean }[][] = [];

  /** A `record` is a table row's detail page; one of each shape is enough. */
  add(path: string, record = false): void {
    const count = this.#counts.get(shapeOfPath(path)) ?? 0;
    if (this.#known.has(path) || (record && count > 0)) return;
    this.#known.add(path);
    this.#counts.set(shapeOfPath(path), count + 1);
    this.#queues[count] ??= [];
    this.#queues[count].push({ path, record });
  }

  next() {
    return this.#queues.find((queue) => queue.length > 0)?.shift();
  }
}
