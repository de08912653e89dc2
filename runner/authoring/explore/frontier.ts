import { shapeOfPath } from '../safety/text.ts';

/** The paths that are yet to be visited. One of a shape not seen comes first, so that no calendar uses up the visits. */
export class Frontier {
  readonly #known = new Set<string>();
  readonly #counts = new Map<string, number>();
  /** By how many of the same shape came before. */
  readonly #queues: { path: string; record: boolean }[][] = [];

  /** A `record` is the page of a table's row; one of each shape is enough. Tells whether the path is new. */
  add(path: string, record = false): boolean {
    const count = this.#counts.get(shapeOfPath(path)) ?? 0;
    if (this.#known.has(path) || (record && count > 0)) return false;
    this.#known.add(path);
    this.#counts.set(shapeOfPath(path), count + 1);
    this.#queues[count] ??= [];
    this.#queues[count].push({ path, record });
    return true;
  }

  next() {
    return this.#queues.find((queue) => queue.length > 0)?.shift();
  }
}
