/** The order in which a run of a collection sends its requests, as far as its scripts settle that. */

/** A loop over a list of inputs is written out. One that goes on longer may never end. */
const mostVisits = 250;

export class Course {
  /** The request at hand. */
  index = 0;
  /** What has passed since the last call. */
  pauseMs = 0;
  /** A wait is not carried over. */
  hasLostWait = false;
  /** The run ends if some status is bad. */
  hasStop = false;
  /** The request that a jump has last led back to. */
  loopsTo?: unknown;
  /** Names that the run may go on with. Null is its end. */
  readonly #mayJumpTo = new Set<unknown>();
  readonly #visits: number[];

  /** `endless` are requests to which no jump back is followed. */
  constructor(
    readonly names: unknown[],
    readonly endless: unknown[] = [],
  ) {
    this.#visits = names.map(() => 0);
  }

  get isOver(): boolean {
    return this.index >= this.names.length;
  }

  get isRepeat(): boolean {
    return Number(this.#visits[this.index]) > 0;
  }

  get seemsEndless(): boolean {
    return Number(this.#visits[this.index]) >= mostVisits;
  }

  /** Whether the run may pass over the request at hand. */
  get isInDoubt(): boolean {
    return this.#mayJumpTo.size > 0;
  }

  /** The requests that it has never come to. */
  get passed(): number[] {
    return [...this.names.keys()].filter((index) => this.#visits[index] === 0);
  }

  canJumpTo(name: unknown): name is string {
    const at = this.names.indexOf(name);
    const isEndless = this.endless.includes(name) && (at === this.index || this.#visits[at] !== 0);
    return typeof name === 'string' && at >= 0 && at === this.names.lastIndexOf(name) && !isEndless;
  }

  /** A jump back only repeats requests. One to a name that no request has ends the run. */
  mayJumpTo(name: unknown): void {
    if (!this.names.includes(name) || this.names.includes(name, this.index + 1)) this.#mayJumpTo.add(name);
  }

  /** `next` is the request that the script of the one at hand goes on with, or null to end the run. */
  advance(next: string | null | undefined, wasInDoubt: boolean): void {
    const { names, index } = this;
    this.#visits[index] = Number(this.#visits[index]) + 1;
    const isSure = next !== undefined && !wasInDoubt && !this.isInDoubt;
    if (next !== undefined && !isSure) this.mayJumpTo(next);
    this.index = !isSure ? index + 1 : next === null ? names.length : names.indexOf(next);
    if (isSure && this.isRepeat) this.loopsTo = next;
    this.#mayJumpTo.delete(names[this.index]);
  }
}
