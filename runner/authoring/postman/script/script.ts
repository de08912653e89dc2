/** Reads a script's statements. One that is not understood is noted, with all that it might have checked or set. */
import type { AnyNode, IfStatement, Pattern } from 'acorn';
import { NotCarried, refuse } from '../../convert/refusal.ts';
import { all, any, type Claim, not } from './claims.ts';
import type { Effects } from './effects.ts';
import { Expressions } from './expressions.ts';
import { readMessage, valueToKeep } from './messages.ts';
import { looped } from './methods.ts';
import { reachOf } from './reach.ts';
import { requestToSend } from './sending.ts';
import { asIfs, countedLoop, mayReturn, nameOf, onlyLogs, wordsFor } from './syntax.ts';
import { Closure, isLasting, isPrimitive, Named, Read, type Scope, Symbolic } from './values.ts';

export class Script extends Expressions {
  #lostReturn?: NotCarried;
  #depth = 0;
  #returned: unknown;
  /** The names that were assigned under the condition at hand. */
  #assigned: [Scope, string][] = [];
  readonly #outermost = this.scope;

  constructor(
    effects: Effects,
    readonly where: string,
  ) {
    super(effects);
  }

  block(statements: AnyNode[]): void {
    for (const node of statements)
      if (node.type === 'FunctionDeclaration' && node.id)
        this.scope.names.set(node.id.name, new Closure(node, this.scope));
    for (const node of statements) {
      if (this.effects.guard === false) return;
      this.#attempt(node, () => {
        // After a `return` that is not understood, nobody knows whether a variable is set or a request sent.
        const reach = this.#lostReturn && this.#reachOf(node);
        if (reach && (reach.isUnbounded || reach.variables.length > 0)) throw this.#lostReturn;
        this.#statement(node);
      });
    }
  }

  #attempt(node: AnyNode, read: () => void): void {
    const { guard, sent } = this.effects;
    const sentBefore = sent.length;
    try {
      read();
    } catch (error) {
      // A RangeError is from nesting that is too deep.
      const failure = error instanceof RangeError ? new NotCarried('a script of this size') : error;
      if (!(failure instanceof NotCarried)) throw failure;
      const placed = Object.assign(failure, { line: (failure as { line?: number }).line ?? node.loc?.start.line });
      if (this.effects.isInTest || this.#depth > 0) throw placed;
      this.effects.guard = guard;
      sent.length = sentBefore;
      this.#lose(node, placed);
    }
  }

  send(node: AnyNode, [given, callback]: unknown[]): void {
    const { effects } = this;
    if (effects.isInLoop) refuse('pm.sendRequest() in a loop');
    const handle = (reply: Effects) => {
      const script = new Script(reply, this.where);
      script.scope = scope;
      if (callback) script.#attempt(node, () => script.invoke(callback, [null, new Named('pm.response')]));
      reply.timers.run();
    };
    const { scope } = this;
    const { variables: sets } = this.#reachOf(node);
    const request = requestToSend(given, effects.variables);
    effects.sent.push({ request, guard: effects.guard, atMs: effects.timers.elapsedMs, sets, handle });
  }

  setTimeout(node: AnyNode, [callback, ms = 0]: unknown[]): void {
    const { effects } = this;
    const { guard } = effects;
    if (effects.isInLoop || !(callback instanceof Closure)) refuse('this use of setTimeout()');
    effects.timers.add(ms, () => {
      effects.guard = guard;
      const { acts, names } = this.#reachOf(node);
      this.#attempt(callback.node as AnyNode, () => {
        if (effects.sent.length > 0 && (acts || names.size > 0)) refuse('a timer that races with pm.sendRequest()');
        this.invoke(callback, []);
      });
    });
  }

  #reachOf = (node: AnyNode) => reachOf(node, (name) => this.scopeOf(name)?.names.get(name));

  #lose(statement: AnyNode, failure: NotCarried & { line?: number }): void {
    const { checks, isUnbounded, variables, names, jumps, waits } = this.#reachOf(statement);
    if (mayReturn(statement)) this.#lostReturn ??= failure;
    for (const name of names) this.assign(name, failure);
    for (const [scope, name] of variables) this.effects.spoil(scope, name);
    const reason = `${failure.message}, in line ${failure.line} of ${this.where}, is not understood`;
    if (isUnbounded) this.effects.gaps.push(reason);
    const { doubts } = this.effects.request;
    for (const name of jumps) doubts.jumps.add(name);
    doubts.hasWait ||= waits;
    this.effects.lost.push(...Array<string>(Math.max(checks, 1)).fill(reason));
  }

  assign(name: string, value: unknown, declaredIn?: Scope): void {
    const scope = declaredIn ?? this.scopeOf(name) ?? this.#outermost;
    scope.names.set(name, value);
    scope.conditions ??= new Map();
    scope.conditions.set(name, this.effects.conditions);
    scope.readings ??= new Map();
    scope.readings.set(name, isLasting(value) ? undefined : this.effects);
    this.#assigned.push([scope, name]);
  }

  #bind(pattern: Pattern, value: unknown, scope: Scope): void {
    if (pattern.type === 'Identifier') this.assign(pattern.name, value, scope);
    else if (pattern.type === 'ArrayPattern') {
      for (const [index, item] of pattern.elements.entries())
        if (item) this.#bind(item, this.member(value, index), scope);
    } else if (pattern.type === 'AssignmentPattern' && !(value instanceof Symbolic))
      this.#bind(pattern.left, value === undefined ? this.value(pattern.right) : value, scope);
    else if (pattern.type !== 'ObjectPattern') refuse(wordsFor(pattern));
    else
      for (const field of pattern.properties) {
        if (field.type !== 'Property' || field.computed || field.key.type !== 'Identifier') refuse(wordsFor(field));
        this.#bind(field.value, this.member(value, field.key.name), scope);
      }
  }

  #scoped<T>(run: () => T, outer = this.scope, isFunction = false): T {
    const before = this.scope;
    this.scope = { names: new Map(), outer, isFunction };
    try {
      return run();
    } finally {
      this.scope = before;
    }
  }

  /** What is assigned in code that may run any number of times is unknown afterwards. */
  #perhaps<T>(run: () => T): T {
    const from = this.#assigned.length;
    try {
      return run();
    } finally {
      const unknown = new NotCarried('a value that is assigned under a condition or in a loop');
      for (const [scope, name] of this.#assigned.slice(from)) scope.names.set(name, unknown);
    }
  }

  invoke(callee: unknown, args: unknown[], isMessage = false): unknown {
    if (!(callee instanceof Closure) || callee.node.generator) refuse('this call');
    if (this.#depth > 20) refuse('a function that calls itself');
    const { params, body } = callee.node;
    const [{ guard }, returned] = [this.effects, this.#returned];
    const run = () => {
      for (const [index, param] of params.entries()) this.#bind(param, args[index], this.scope);
      if (body.type !== 'BlockStatement') return isMessage ? readMessage(body, this) : this.value(body);
      this.block(body.body);
      return this.#returned;
    };
    this.#depth++;
    this.#returned = undefined;
    const outerEntry = this.#entry;
    this.#entry = guard;
    try {
      return this.#scoped(run, callee.scope, true);
    } finally {
      this.#depth--;
      [this.effects.guard, this.#returned, this.#entry] = [guard, returned, outerEntry];
    }
  }
  /** The guard under which the function at hand was called. */
  #entry: Claim = true;

  #statement(node: AnyNode): void {
    const { effects } = this;
    switch (node.type) {
      case 'EmptyStatement':
      case 'FunctionDeclaration':
        return;
      case 'ExpressionStatement':
        this.value(node.expression);
        return;
      case 'BlockStatement':
        this.#scoped(() => this.block(node.body));
        return;
      case 'VariableDeclaration': {
        let scope = this.scope;
        while (node.kind === 'var' && !scope.isFunction && scope.outer) scope = scope.outer;
        for (const { id, init } of node.declarations)
          if (init || !scope.names.has(nameOf(id)))
            this.#bind(
              id,
              init ? (id.type === 'Identifier' ? valueToKeep(init, this) : this.value(init)) : undefined,
              scope,
            );
        return;
      }
      case 'IfStatement':
        this.#if(node);
        return;
      case 'SwitchStatement':
        this.#statement(asIfs(node) ?? refuse(wordsFor(node)));
        return;
      case 'ReturnStatement': {
        const value = node.argument ? this.value(node.argument) : undefined;
        if (value !== undefined && JSON.stringify(effects.guard) !== JSON.stringify(this.#entry))
          refuse('a value that is returned under a condition');
        [this.#returned, effects.guard] = [value, false];
        return;
      }
      case 'ThrowStatement':
        effects.check(false);
        return;
      case 'TryStatement': {
        // The handler runs only after a failure, and the test then fails in any case.
        const wasForgiving = effects.isForgiving;
        const held = (name: string) => this.scopeOf(name)?.names.get(name);
        // A value from before the block would outlive the failure, and be checked in place of the new one.
        const hasFallback = [...reachOf(node.block, held).names].some((name) => held(name) && isPrimitive(held(name)));
        effects.isForgiving ||= Boolean(
          node.handler && onlyLogs(node.handler.body) && !hasFallback && !reachOf(node.handler, held).acts,
        );
        try {
          this.#statement(node.block);
        } finally {
          effects.isForgiving = wasForgiving;
        }
        if (node.finalizer) this.#statement(node.finalizer);
        return;
      }
      case 'ForOfStatement': {
        const pattern = node.left.type === 'VariableDeclaration' ? node.left.declarations[0]?.id : node.left;
        this.#loop(this.value(node.right), node.body, (item) => this.#bind(pattern as Pattern, item, this.scope));
        return;
      }
      case 'ForStatement': {
        const { name, list } = countedLoop(node) ?? refuse(wordsFor(node));
        this.#loop(this.value(list), node.body, (_, index) => this.scope.names.set(name, index));
        return;
      }
      default:
        refuse(wordsFor(node));
    }
  }

  #if({ test, consequent, alternate }: IfStatement): void {
    const { effects } = this;
    const condition = this.condition(test);
    if (typeof condition === 'boolean') {
      const [taken, other] = condition ? [consequent, alternate] : [alternate, consequent];
      // An earlier check may be what rules the other branch out, and that check can fail.
      if (other && this.#reachOf(other).jumps.length > 0) effects.request.doubts.hasStop = true;
      if (taken) this.#statement(taken);
      return;
    }
    const before = effects.guard;
    let hasReturned = false;
    const branch = (guard: Claim, node?: AnyNode | null) => {
      const entered = all(before, guard);
      effects.guard = entered;
      if (node && entered !== false) this.#perhaps(() => this.#statement(node));
      hasReturned ||= effects.guard !== entered;
      return effects.guard;
    };
    const after = [branch(condition, consequent), branch(not(condition), alternate)];
    effects.guard = hasReturned ? any(...after) : before;
  }

  #loop(list: unknown, body: AnyNode, enter: (item: unknown, index: unknown) => void): void {
    const once = (item: unknown, index: unknown) =>
      this.#scoped(() => {
        const { guard } = this.effects;
        enter(item, index);
        this.#statement(body);
        if (this.effects.guard !== guard) refuse('a return from a loop');
      });
    const run = () => looped(list, 'forEach', once, this.effects);
    if (list instanceof Read) this.#perhaps(run);
    else run();
  }
}
