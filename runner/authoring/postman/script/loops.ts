/** Loops, and the ways out of them and of a function. */
import type { AnyNode, DoWhileStatement, ForInStatement, ForOfStatement, ForStatement, WhileStatement } from 'acorn';
import { NotCarried, refuse } from '../../convert/refusal.ts';
import { choice } from './choices.ts';
import { all, type Claim, idOf, not } from './claims.ts';
import type { Effects } from './effects.ts';
import { isOfResponse, looped } from './lists.ts';
import type { Names } from './names.ts';
import { keysOf } from './objects.ts';
import type { Script } from './script.ts';
import { countedLoop, namesIn, wordsFor } from './syntax.ts';
import { fromLoop, type Turn } from './turn.ts';

const mostTurns = 1000;

interface Loop {
  /** If its list is in the response. */
  turn?: Turn;
  entered: Claim;
  isOver?: boolean;
}

/** One call of a function, or a script's own code. */
export class Frame {
  /** A `switch` stands among them as undefined. */
  readonly loops: (Loop | undefined)[] = [];
  readonly returns: { guard: Claim; value: unknown }[] = [];

  constructor(readonly effects: Effects) {}

  /** `condition` is within the one under which the statement runs. */
  return(value: unknown, condition: Claim = true): void {
    const { effects } = this;
    const guard = all(effects.guard, condition);
    const turn = this.loops.findLast((loop) => loop?.turn && effects.turns.includes(loop.turn))?.turn;
    if (!turn) this.returns.push({ guard, value });
    turn?.exits.push(guard);
    turn?.changes('return', guard, value, () => ({
      before: undefined,
      apply: (met, last) => (last instanceof NotCarried ? refuse('this return from a loop') : this.return(last, met)),
    }));
    effects.guard = all(effects.guard, not(condition));
  }

  /** Call this at the function's end, with the condition under which it was called. */
  result(entered: Claim): unknown {
    const { effects, returns } = this;
    const last = effects.guard === false ? returns.pop()?.value : undefined;
    effects.guard = entered;
    return returns.reduceRight((rest, { guard, value }) => choice(effects.simplify(guard), value, rest), last);
  }

  switch(read: () => void): void {
    this.#within(undefined, read);
  }

  #within(loop: Loop | undefined, read: () => void): void {
    this.loops.push(loop);
    try {
      read();
    } finally {
      this.loops.pop();
    }
  }

  leave(isBreak: boolean): void {
    const { effects } = this;
    const loop = this.loops.at(-1) ?? refuse('this way out of a switch');
    // Without the break, the checks hold of the later items too.
    if (isBreak && loop.turn) loop.turn.exits.push(effects.guard);
    else if (isBreak) loop.isOver = idOf(effects.guard) === idOf(loop.entered) || refuse('a break under a condition');
    effects.guard = false;
  }

  /** Reads one turn of a loop. Gives whether the loop goes on. */
  turn(read: () => void, turn?: Turn): boolean {
    const { effects, returns } = this;
    const loop: Loop = { turn, entered: effects.guard };
    const count = returns.length;
    this.#within(loop, read);
    const returned = returns.slice(count).map(({ guard }) => idOf(guard) !== idOf(loop.entered) && not(guard));
    effects.guard = all(loop.entered, ...returned);
    return !loop.isOver && effects.guard !== false;
  }
}

type Statement = ForStatement | ForOfStatement | ForInStatement | WhileStatement | DoWhileStatement;

/** Each turn has been given a counter of its own, but without `let` or `const` it outlives the loop. */
function forgetCounter(loop: Statement, names: Names): void {
  const head = 'left' in loop ? loop.left : (loop as ForStatement).init;
  if (!head || (head.type === 'VariableDeclaration' && head.kind !== 'var')) return;
  const scope = head.type === 'VariableDeclaration' ? names.scopeFor('var') : undefined;
  const pattern =
    head.type === 'VariableDeclaration'
      ? head.declarations[0]?.id
      : head.type === 'AssignmentExpression'
        ? head.left
        : head;
  for (const name of namesIn(pattern as AnyNode)) names.forget(name, fromLoop(), scope);
}

export function readLoop(node: Statement, script: Script): void {
  const { names, effects, frame } = script;
  const turn = (enter = () => {}, over?: Turn) =>
    frame.turn(
      () =>
        names.scoped(() => {
          script.step();
          enter();
          script.statement(node.body);
        }),
      over,
    );
  const overResponse = (list: unknown, enter: (item: unknown, index: unknown) => void) => {
    looped(list, 'forEach', (item, index) => turn(() => enter(item, index), effects.turns.at(-1)), effects);
    forgetCounter(node, names);
  };

  if (node.type === 'ForOfStatement' || node.type === 'ForInStatement') {
    const pattern = node.left.type === 'VariableDeclaration' ? node.left.declarations[0]?.id : node.left;
    const bind = (item: unknown) => script.bind(pattern as AnyNode, item, names.scope);
    const [list, isOf] = [script.value(node.right), node.type === 'ForOfStatement'];
    if (isOfResponse(list)) return void overResponse(list, (item, index) => bind(isOf ? item : index));
    const items = isOf ? list : keysOf(list, effects);
    if (!Array.isArray(items)) refuse(wordsFor(node));
    items.every((item) => turn(() => bind(item)));
    return void forgetCounter(node, names);
  }
  const counted = node.type === 'ForStatement' ? countedLoop(node) : undefined;
  const list = counted && script.value(counted.list);
  if (counted && isOfResponse(list))
    return void overResponse(list, (_, index) => names.assign(counted.name, index, names.scope));

  const { init, test, update } = node as ForStatement;
  names.scoped(() => {
    if (init) void (init.type === 'VariableDeclaration' ? script.statement(init) : script.value(init));
    for (let count = 0; ; count++) {
      const goesOn = !test || (count === 0 && node.type === 'DoWhileStatement') || script.condition(test);
      if (typeof goesOn !== 'boolean' || count > mostTurns) refuse(wordsFor(node));
      if (!goesOn || !turn()) return;
      // A function that is made in a turn keeps that turn's `let`.
      names.scope = { ...names.scope, names: new Map(names.scope.names) };
      if (update) script.value(update);
    }
  });
}
