/** A loop over a list in the response is read once, for any item. This works out what such a loop leaves behind. */
import { attempt, NotCarried, refuse } from '../../convert/refusal.ts';
import { any, type Claim, idOf, some } from './claims.ts';
import { anyItem } from './paths.ts';
import { Filtered, isPartOf, isPrimitive, Named, Read } from './values.ts';

/** Stands for `count++`. */
export const oneMore = new NotCarried('a count that is not finished');

export const fromLoop = () => new NotCarried('a value that is assigned in a loop');

/** Something outside the loop that the loop changes. */
interface Change {
  before: unknown;
  sets: { guard: Claim; value: unknown }[];
  /** Called after the loop, with what it then holds if the condition is met. */
  apply(condition: Claim, value: unknown): void;
}

export class Turn {
  readonly #read = new Set<string>();
  readonly #changes = new Map<string, Change>();
  /** The conditions under which the loop ends early. Undefined is one that is not known. */
  readonly exits: (Claim | undefined)[] = [];

  /** `guard` is the condition under which the loop runs. */
  constructor(
    readonly list: Read,
    readonly guard: Claim,
  ) {}

  has = (key: string) => this.#changes.has(key);

  reads(key: string): void {
    this.#read.add(key);
  }

  /** `first` is asked the first time that the loop changes this key. */
  changes(key: string, guard: Claim, value: unknown, first: () => Omit<Change, 'sets'>): void {
    // One turn would hand its value to the next.
    if (!this.has(key) && this.#read.has(key)) refuse('an assignment in a loop');
    const change = this.#changes.get(key) ?? { ...first(), sets: [] };
    change.sets.push({ guard, value });
    this.#changes.set(key, change);
  }

  finish(): void {
    for (const change of this.#changes.values()) {
      const [condition, value] = attempt(() => this.#outcomeOf(change)) ?? [true, fromLoop()];
      change.apply(condition, value);
    }
  }

  #outcomeOf({ before, sets }: Change): [Claim, unknown] | undefined {
    const { list, exits } = this;
    const guard = any(...sets.map((set) => set.guard));
    const value = sets[0]?.value;
    if (exits.some((exit) => exit === undefined || idOf(exit) !== idOf(guard))) return undefined;
    if (sets.every((set) => isPrimitive(set.value) && set.value === value)) return [some(list, guard), value];
    if (sets.length > 1 || list.keys.includes(anyItem)) return undefined;
    if (value === oneMore)
      return before === 0 && exits.length === 0 ? [true, new Named('count', new Filtered(list, guard))] : undefined;
    const how = { found: guard, isLast: exits.length === 0 || undefined };
    const item = list.child(anyItem);
    if (value instanceof Named && value.name === 'index' && (value.of as Read).id === list.id)
      return [some(list, guard), new Named('found index', new Read(item.root, item.keys, how))];
    return isPartOf(value, item) ? [some(list, guard), new Read(value.root, value.keys, how)] : undefined;
  }
}
