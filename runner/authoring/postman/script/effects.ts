/** What a request's scripts do, and under which conditions. */
import { isDeepStrictEqual } from 'node:util';
import type { Assertion } from '../../../../manifest-schema/types.ts';
import type { Fields } from '../../../values/values.ts';
import { refuse } from '../../convert/refusal.ts';
import type { Course } from '../course.ts';
import { scopes, type VariableScope, type Variables } from '../variables.ts';
import { type Atom, all, atomsOf, type Claim, every, given, idOf, implies, not, partsOf } from './claims.ts';
import { expiry, savedExpiry } from './expiry.ts';
import { Facts } from './facts.ts';
import { Timers } from './timers.ts';
import { Turn } from './turn.ts';
import { assertIntact, Choice, type Insist, Read, Text } from './values.ts';

export interface Check {
  name?: string;
  claims: Claim[];
  /** Its script is a folder's or the collection's. */
  isInherited: boolean;
}

export interface Setting {
  scope: VariableScope;
  name: string;
  value: unknown;
  guard: Claim;
  isInherited: boolean;
}

/** A request that a script sends. Postman sends it once the script has ended. */
export interface Sent {
  request: Fields;
  guard: Claim;
  /** How long the script's timers had run by then. */
  atMs: number;
  /** The variables that its callback may set. */
  sets: [VariableScope, string][];
  /** Reads the function that gets its response. */
  handle(effects: Effects): void;
}

export class Effects {
  readonly checks: Check[] = [];
  /** What must hold for the script not to throw. */
  readonly needs: Claim[] = [];
  /** What is asserted besides its checks. Later scripts add what they take its values to be. */
  readonly extras: Assertion[] = [];
  settings: Setting[] = [];
  readonly sent: Sent[] = [];
  /** Why each check or statement is not carried over. */
  readonly lost: string[] = [];
  /** Those of the reasons that may make later requests differ. */
  readonly gaps: string[] = [];
  readonly timers = new Timers();
  /** The conditions under which it ends the run. */
  readonly stops: Claim[] = [];
  readonly facts = new Facts();
  /** The condition under which the statement at hand runs, within its loop if it is in one. */
  guard: Claim = true;
  isInherited = false;
  /** The request that a script is sure to go on with. Null ends the run. */
  next?: string | null;
  /** Its response is that of `pm.sendRequest`, and not `pm.response`. */
  isReply = false;
  /** The last check of a schema: by which library, and under which conditions. */
  validation?: { by: string; claim: Claim; place: string[] };
  /** The lists in the response that a script has sorted in place. */
  readonly reordered = new Set<string>();
  /** A script has got a token or a time that an earlier one saved. */
  hasSavedToken = false;
  /** Errors are caught, and only logged. */
  isForgiving = false;
  /** The loops over the response that the statement at hand is in, the outermost first. */
  readonly turns: Turn[] = [];
  #open?: Check;
  readonly #capture: (path: string) => string;

  constructor(
    readonly variables: Variables,
    readonly hasResponse: boolean,
    /** What scripts may read or change of the request. */
    readonly request: {
      name: string;
      method: string;
      headers: [string, string][];
      /** As the collection holds them. */
      fields: Fields;
      json?: unknown;
      course: Course;
    },
  ) {
    this.#capture = variables.capturer();
  }

  /** A part of its response, for the code that handles a later one. */
  handOn(value: unknown): Text {
    if (!(value instanceof Read) || value.isList) refuse('a part of another response');
    return new Text(this.#capture(value.path), { insist: this.insisting(value) });
  }

  addExtra(wanted: Assertion): void {
    const { variables, extras } = this;
    if (!variables.isAside && !extras.some((one) => isDeepStrictEqual(one, wanted))) extras.push(wanted);
  }

  /** Any other value is sure to be text, and a capture is never empty. */
  insisting({ isJson, root, path }: Read): Insist {
    return (check) => (isJson || root.endsWith('number')) && this.addExtra({ path, ...check });
  }

  /** Gives the value, unless it is a list that is no longer in the response's order. */
  unsorted<T>(value: T): T {
    return value instanceof Read && this.reordered.has(value.id) ? refuse('a list that has been sorted') : value;
  }

  get isInLoop(): boolean {
    return this.turns.length > 0;
  }

  /** All that holds at the statement at hand. */
  get conditions(): string[] {
    return [...this.turns.map(({ guard }) => guard), this.guard].flatMap((guard) => partsOf(guard).map(idOf));
  }

  /** The claim, without what holds at the statement at hand. */
  simplify(claim: Claim): Claim {
    const held = new Set(this.conditions);
    const open = all(...partsOf(claim).filter((part) => !held.has(idOf(part))));
    return this.facts.simplify(
      given(open, (atom) => held.has(idOf(atom)) || (held.has(idOf({ not: atom })) ? false : undefined)),
    );
  }

  get isInTest(): boolean {
    return this.#open !== undefined;
  }

  #whole(claim: Claim, within = this.guard): Claim {
    return this.turns.reduceRight(
      (inner: Claim, { list, guard }) => implies(guard, every(list, inner)),
      implies(within, claim),
    );
  }

  check(claim: Claim, name?: string): void {
    const whole = this.#whole(claim);
    if (whole === false) refuse('a check that can never hold with these variables');
    this.facts.learn(whole);
    if (this.#open) this.#open.claims.push(whole);
    else this.checks.push({ name, claims: [whole], isInherited: this.isInherited });
  }

  need(claim: Claim): void {
    // The way to a loop's list was gone before the loop.
    const leadsToList = ({ at }: Atom) => this.turns.some(({ list }) => at.root === 'text | json' || at.holds(list));
    const isMet = this.isInLoop && claim !== false && atomsOf(claim).every(leadsToList);
    // A condition whose opposite cannot be said is taken to hold.
    const within = all(...partsOf(this.guard).filter((part) => !atomsOf(part).some(({ isStricter }) => isStricter)));
    if (!this.isForgiving && !isMet) this.needs.push(this.#whole(claim, within));
  }

  /** All that `run` claims is one check. */
  test(name: string | undefined, run: () => void): void {
    const [outer, wasForgiving] = [this.#open, this.isForgiving];
    const own = { name, claims: [], isInherited: this.isInherited };
    [this.#open, this.isForgiving] = [own, false];
    try {
      run();
      this.checks.push(own);
    } finally {
      [this.#open, this.isForgiving] = [outer, wasForgiving];
    }
  }

  /** Gives what `run` gives, unless the condition never holds. */
  under<T>(condition: Claim, run: () => T): T | undefined {
    const before = this.guard;
    this.guard = all(before, condition);
    try {
      return this.guard === false ? undefined : run();
    } finally {
      this.guard = before;
    }
  }

  /** With `stopsEarly`, what `run` gives may end the loop. */
  forEach<T>(list: Read, run: () => T, stopsEarly = false): T {
    if (this.turns.some((outer) => outer.list.id === list.id)) refuse('a loop within a loop over the same list');
    const turn = new Turn(list, this.guard);
    if (stopsEarly) turn.exits.push(undefined);
    this.turns.push(turn);
    this.guard = true;
    let result: T;
    try {
      result = run();
    } finally {
      this.turns.pop();
      this.guard = turn.guard;
    }
    turn.finish();
    return result;
  }

  /** What a loop reads before it changes it comes from the turn before. */
  noteRead(key: string): void {
    if (!this.turns.some((turn) => turn.has(key))) for (const turn of this.turns) turn.reads(key);
  }

  set(scope: VariableScope, name: string, value: unknown): void {
    const apply = (condition: Claim, last: unknown) => void this.under(condition, () => this.set(scope, name, last));
    if (value instanceof Choice && (value.second ?? undefined) === undefined) {
      apply(not(value.condition), value.second);
      apply(value.condition, value.first);
    } else if (this.isInLoop)
      this.turns.at(-1)?.changes(`{{${name}}} ${scope}`, this.guard, value, () => ({ before: undefined, apply }));
    else if (!this.hasResponse) this.variables.set(scope, name, value);
    else this.settings.push({ scope, name, value, guard: this.guard, isInherited: this.isInherited });
  }

  clear(scope: VariableScope): void {
    const own = this.settings.filter((one) => one.scope === scope).map(({ name }) => name);
    for (const name of [...this.variables.namesIn(scope), ...own]) this.set(scope, name, undefined);
  }

  goOnWith(next: unknown): void {
    const { course } = this.request;
    const isPlain = this.hasResponse && !this.isReply && !this.isInLoop;
    const isSure = isPlain && this.facts.simplify(this.guard) === true;
    // In a test, an earlier check may have ended it.
    course.hasStop ||= isSure && this.isInTest;
    if (isSure && (next === null || course.canJumpTo(next))) this.next = next;
    else if (isPlain && next === null) this.stops.push(this.guard);
    else {
      if (course.canJumpTo(next)) course.mayJumpTo(next);
      refuse('this use of setNextRequest()');
    }
  }

  /** Whatever reads this variable from now on is not carried over. */
  spoil(scope: VariableScope, name: string, value = new Error()): void {
    if (!this.hasResponse) this.variables.set(scope, name, value);
    else this.settings.push({ scope, name, value, guard: true, isInherited: this.isInherited });
  }

  /** The variables that a script reads back as if it were sure to have set them. */
  readonly readBack = new Set<string>();

  get(scope: VariableScope | undefined, name: string): unknown {
    for (const key of scopes.map((one) => `{{${name}}} ${one}`)) {
      if (this.turns.some((turn) => turn.has(key))) refuse('a variable that is set in a loop');
      this.noteRead(key);
    }
    const lastIn = (within?: VariableScope) =>
      this.settings.findLast((one) => one.name === name && (within ?? one.scope) === one.scope);
    const mayHold = (one: VariableScope) => {
      const last = lastIn(one);
      return last ? last.value !== undefined || last.guard !== true : this.variables.namesIn(one).includes(name);
    };
    const from = scope ?? scopes.find(mayHold);
    const own = lastIn(from);
    if (!own) {
      const value = this.variables.get(from, name);
      this.hasSavedToken ||= value === expiry || (/exp|time|token/i.test(name) && this.variables.changedAt(name) > 0);
      return value === expiry && !this.hasResponse ? savedExpiry : value;
    }
    if (this.simplify(own.guard) !== true) this.readBack.add(name);
    assertIntact(own.value);
    return own.value instanceof Error ? refuse('a variable whose value is not carried over') : own.value;
  }
}
