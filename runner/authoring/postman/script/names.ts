/** What a script's names hold, and under which conditions. */
import { attempt, NotCarried, refuse } from '../../convert/refusal.ts';
import { across, choice } from './choices.ts';
import { all, any, type Claim, not } from './claims.ts';
import type { Effects } from './effects.ts';
import { fromLoop, type Turn } from './turn.ts';
import { assertIntact, isLasting } from './values.ts';

interface Binding {
  value: unknown;
  /** All that held when it was assigned. */
  conditions: string[];
  /** A part of a response is a part of this one's. */
  by: Effects;
  /** The loops over the response in which it was assigned. */
  turns?: Turn[];
}

export interface Scope {
  names: Map<string, Binding>;
  outer?: Scope;
  isFunction?: boolean;
  /** How many loops over the response it lies in. */
  loops?: number;
  /** On a script's outermost scope. `changes` is how often variables had been set when the script ended. */
  home?: { effects: Effects; changes?: number };
}

type Change = [scope: Scope, name: string, binding?: Binding];

export class Names {
  /** Each assignment, with what the name held before. */
  readonly #log: Change[] = [];

  constructor(
    readonly effects: Effects,
    public scope: Scope,
  ) {}

  nearest(isWanted: (scope: Scope) => unknown): Scope | undefined {
    let scope: Scope | undefined = this.scope;
    while (scope && !isWanted(scope)) scope = scope.outer;
    return scope;
  }

  scopeOf = (name: string) => this.nearest(({ names }) => names.has(name));
  held = (name: string) => this.scopeOf(name)?.names.get(name)?.value;

  /** The name must have a scope. */
  read(name: string): unknown {
    this.effects.noteRead(name);
    const value = this.#valueOf(name, this.scopeOf(name)?.names.get(name), this.effects.conditions);
    return across(value, (one) => this.effects.unsorted(one), this.effects, false);
  }

  #valueOf(name: string, binding: Binding | undefined, conditions: string[]): unknown {
    // An earlier turn may have replaced what it held before the loop.
    if (this.effects.turns.some((turn) => turn.has(name) && !binding?.turns?.includes(turn))) throw fromLoop();
    if (!binding) return undefined;
    const { value, by } = binding;
    if (value instanceof NotCarried) throw value;
    assertIntact(value);
    // The same condition says something else of another response.
    const known = by === this.effects ? conditions : [];
    if (binding.conditions.some((one) => !known.includes(one))) refuse('a value that is assigned under a condition');
    return by === this.effects || isLasting(value) ? value : by.handOn(value);
  }

  /** Whether a loop over the response that changes this name would hand its value to the next turn. */
  outlivesTurn = (name: string, scope = this.scopeOf(name)) => (scope?.loops ?? 0) < this.effects.turns.length;

  /** A name that no script has declared is global, and lasts for the whole run. */
  assign(name: string, value: unknown, scope = this.scopeOf(name) ?? this.effects.variables.globals): void {
    const { effects } = this;
    const turn = this.outlivesTurn(name, scope) && effects.turns.at(-1);
    if (turn)
      turn.changes(name, effects.guard, value, () => {
        const before = scope.names.get(name);
        const held = attempt(() => this.#valueOf(name, before, effects.conditions));
        this.#spoil([scope, name], fromLoop());
        const apply = (condition: Claim, last: unknown) => {
          restore([scope, name, before]);
          this.fork(condition, () => this.assign(name, last, scope));
        };
        return { before: held, apply };
      });
    this.#set(scope, name, value);
  }

  #set(scope: Scope, name: string, value: unknown): void {
    this.#log.push([scope, name, scope.names.get(name)]);
    const { effects } = this;
    scope.names.set(name, { value, conditions: effects.conditions, by: effects, turns: [...effects.turns] });
  }

  #spoil([scope, name]: Change, failure: NotCarried): void {
    this.#log.push([scope, name, scope.names.get(name)]);
    scope.names.set(name, { value: failure, conditions: [], by: this.effects });
  }

  /** Makes a name unknown. */
  forget(name: string, failure: NotCarried, scope = this.scopeOf(name) ?? this.effects.variables.globals): void {
    this.#spoil([scope, name], failure);
  }

  /** Where a `var`, a `let` or a `const` is declared. */
  scopeFor = (kind: string) => this.nearest(({ isFunction }) => isFunction || kind !== 'var') as Scope;

  /** Gives a function that makes unknown what has been assigned from now on, and some other names. */
  watch(): (failure: NotCarried, others: Iterable<string>) => void {
    const from = this.#log.length;
    return (failure, others) => {
      for (const change of this.#log.slice(from)) this.#spoil(change, failure);
      for (const name of others) this.forget(name, failure);
    };
  }

  scoped<T>(run: () => T, outer = this.scope, isFunction = false): T {
    const before = this.scope;
    this.scope = { names: new Map(), outer, isFunction, loops: this.effects.turns.length };
    try {
      return run();
    } finally {
      this.scope = before;
    }
  }

  /** Reads both branches of a condition. A name that either assigns then holds what the condition chooses. */
  fork(condition: Claim, first: () => void, second = () => {}): void {
    if (typeof condition === 'boolean') return void (condition ? first : second)();
    const { effects } = this;
    const before = effects.guard;
    const sides = [this.#branch(all(before, condition), first), this.#branch(all(before, not(condition)), second)];
    effects.guard = before;
    const merged = sides
      .flatMap(({ changes }) => changes)
      .map(([scope, name]) => {
        const values = sides.map(({ changes, conditions }) => {
          const binding = changes.find((one) => one[0] === scope && one[1] === name)?.[2] ?? scope.names.get(name);
          return binding || scope.outer ? attempt(() => [this.#valueOf(name, binding, conditions)]) : undefined;
        });
        const chosen = values.every(Boolean) && attempt(() => [choice(condition, values[0]?.[0], values[1]?.[0])]);
        return [
          scope,
          name,
          chosen ? chosen[0] : new NotCarried('a value that is assigned under a condition'),
        ] as const;
      });
    for (const [scope, name, value] of merged) this.#set(scope, name, value);
    if (sides.some(({ hasLeft }) => hasLeft)) effects.guard = any(...sides.map(({ guard }) => guard));
  }

  /** Undoes what the branch assigns, and gives that. */
  #branch(entered: Claim, run: () => void) {
    const { effects } = this;
    const from = this.#log.length;
    effects.guard = entered;
    const { conditions } = effects;
    if (entered !== false) run();
    const log = this.#log.splice(from);
    const changes = log
      .filter(([scope, name], index) => log.findIndex((one) => one[0] === scope && one[1] === name) === index)
      .map(([scope, name]): Change => [scope, name, scope.names.get(name)]);
    for (const change of log.reverse()) restore(change);
    return { changes, conditions, guard: effects.guard, hasLeft: effects.guard !== entered };
  }
}

function restore([scope, name, binding]: Change): void {
  if (binding) scope.names.set(name, binding);
  else scope.names.delete(name);
}
