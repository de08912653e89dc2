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
  readonly #known = new Map<string, Destination>();
  readonly #counts = new Map<string, number>();
  /** The urgent ones, and then the others by how many of the same shape came before. */
  readonly #queues: Destination[][] = [];

  /** `urgent` paths are visited as soon as they are added. */
  constructor(readonly urgent: string[]) {}

  add(destination: Destination): void {
    const { path, record, before } = destination;
    const known = this.#known.get(path);
    // A page that is also linked from outside a gate is not behind it, whichever link was seen first.
    if (known && !before) known.before = undefined;
    const count = this.#counts.get(shapeOfPath(path)) ?? 0;
    if (known || (record && count > 0)) return;
    this.#known.set(path, destination);
    this.#counts.set(shapeOfPath(path), count + 1);
    const turn = this.urgent.includes(path) ? 0 : count + 1;
    this.#queues[turn] ??= [];
    this.#queues[turn].push(destination);
  }

  next() {
    return this.#queues.find((queue) => queue?.length > 0)?.shift();
  }
}
