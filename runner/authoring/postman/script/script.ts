/** Reads a script's statements. One that is not understood is noted, with all that it might have checked or set. */
import type { AnyNode, IfStatement, TryStatement, VariableDeclaration } from 'acorn';
import { NotCarried, refuse } from '../../convert/refusal.ts';
import { all } from './claims.ts';
import type { Effects } from './effects.ts';
import { Expressions } from './expressions.ts';
import { leaveOut } from './inert.ts';
import { Frame, readLoop } from './loops.ts';
import { readMessage, valueToKeep } from './messages.ts';
import type { Scope } from './names.ts';
import { settled } from './predicates.ts';
import { reachOf } from './reach.ts';
import { requestToSend } from './sending.ts';
import { asIfs, declaredBy, mayReturn, nameOf, onlyLogs, sourceOf, statementsOf, wordsFor } from './syntax.ts';
import { Closure, contentOf, isPrimitive, Named, Symbolic, WouldThrow } from './values.ts';

type Failure = NotCarried & { line?: number };

export class Script extends Expressions {
  frame = new Frame(this.effects);
  #lostReturn?: NotCarried;
  #depth = 0;
  /** Of the statement at hand, or of the last one that was in this script's own text. */
  #line = 1;

  /** `where` names the script in reasons. */
  constructor(
    effects: Effects,
    readonly own: { where: string; source: string; scope: Scope },
    scope = own.scope,
  ) {
    super(effects, own.scope, scope);
  }

  /** Gives the value of the last statement. `home` is where its functions are declared. */
  block(statements: AnyNode[], home = this.names.scope): unknown {
    for (const node of statements)
      if (node.type === 'FunctionDeclaration' && node.id)
        this.names.assign(node.id.name, new Closure(node, this.names.scope), home);
    let last: unknown;
    for (const node of statements) {
      if (this.effects.guard === false) break;
      last = new Named('message');
      this.#attempt(node, () => {
        // After a `return` that is not understood, nobody knows whether a variable is set or a request sent.
        const reach = this.#lostReturn && this.#reachOf(node);
        if (reach && (reach.isUnbounded || reach.variables.length > 0)) throw this.#lostReturn;
        const value = this.statement(node);
        if (node.type === 'ExpressionStatement') last = value;
      });
    }
    return last;
  }

  #attempt(node: AnyNode, read: () => void): void {
    const { effects } = this;
    const { guard, sent } = effects;
    const [sentBefore, spoil] = [sent.length, this.names.watch()];
    if (sourceOf(node) === this.own.source) this.#line = node.loc?.start.line ?? this.#line;
    try {
      read();
    } catch (error) {
      // A RangeError is from nesting that is too deep.
      const failure: unknown = error instanceof RangeError ? new NotCarried('a script of this size') : error;
      if (!(failure instanceof NotCarried)) throw failure;
      const line = (failure as Failure).line ?? this.#line;
      const placed = Object.assign(new NotCarried(failure.message), { line });
      const mayLeaveOut = !this.#lostReturn && !(error instanceof RangeError || error instanceof WouldThrow);
      const isLeftOut = mayLeaveOut && leaveOut(node, placed, this.names);
      if (!isLeftOut && (effects.isInTest || effects.isInLoop || this.#depth > 0))
        throw Object.assign(failure, { line });
      effects.guard = guard;
      sent.length = sentBefore;
      const reach = this.#reachOf(node);
      for (const { name, kind } of declaredBy(node)) this.names.assign(name, placed, this.names.scopeFor(kind));
      spoil(placed, reach.names);
      for (const [scope, name] of reach.variables) effects.spoil(scope, name, placed);
      if (!isLeftOut) this.#lose(node, placed, reach);
    }
  }

  #reachOf = (node: AnyNode) =>
    reachOf(
      node,
      this.names.held,
      (scope) => new Set([...this.effects.variables.known(scope), ...this.effects.settings.map(({ name }) => name)]),
    );

  #lose(statement: AnyNode, failure: Failure, { checks, isUnbounded, jumps, waits }: ReturnType<typeof reachOf>): void {
    if (mayReturn(statement)) this.#lostReturn ??= failure;
    const reason = `${failure.message}, in line ${failure.line} of ${this.own.where}, is not understood`;
    if (isUnbounded) this.effects.gaps.push(reason);
    const { course } = this.effects.request;
    for (const name of jumps) course.mayJumpTo(name);
    course.hasLostWait ||= waits;
    this.effects.lost.push(...Array<string>(Math.max(checks, 1)).fill(reason));
  }

  send(node: AnyNode, [given, callback]: unknown[]): void {
    const { effects } = this;
    if (effects.isInLoop) refuse('pm.sendRequest() in a loop');
    const handle = (reply: Effects) => {
      const script = new Script(reply, this.own, scope);
      if (callback) script.#attempt(node, () => script.invoke(callback, [null, new Named('pm.response')]));
      reply.timers.run();
    };
    const { scope } = this.names;
    const { variables: sets } = this.#reachOf(node);
    const request = requestToSend(given, effects.variables);
    effects.sent.push({ request, guard: effects.guard, atMs: effects.timers.elapsedMs, sets, handle });
  }

  setTimeout(node: AnyNode, [callback, delay = 0]: unknown[]): void {
    const { effects } = this;
    const { guard } = effects;
    if (effects.isInLoop || !(callback instanceof Closure)) refuse('this use of setTimeout()');
    effects.timers.add(settled(delay), () => {
      effects.guard = guard;
      const { acts, names } = this.#reachOf(node);
      this.#attempt(callback.node as AnyNode, () => {
        if (effects.sent.length > 0 && (acts || names.size > 0)) refuse('a timer that races with pm.sendRequest()');
        this.invoke(callback, []);
      });
    });
  }

  /** Collections keep shared code in a variable. It is parsed and read like any other. */
  eval(given: unknown): unknown {
    const source = contentOf(given);
    if (source instanceof Closure) return source;
    if (typeof source !== 'string') refuse('eval() of code that the collection does not hold');
    const statements = statementsOf(source);
    if (!Array.isArray(statements) || statements.some(mayReturn)) refuse('eval() of code that is not valid');
    const home = this.names.scopeFor('var');
    return this.names.scoped(() => this.block(statements, home));
  }

  bind(pattern: AnyNode, value: unknown, scope?: Scope): void {
    if (pattern.type === 'Identifier') this.names.assign(pattern.name, value, scope);
    else if (pattern.type === 'ArrayPattern') {
      for (const [index, item] of pattern.elements.entries())
        if (item) this.bind(item, this.member(value, index), scope);
    } else if (pattern.type === 'AssignmentPattern' && !(value instanceof Symbolic))
      this.bind(pattern.left, value === undefined ? this.value(pattern.right) : value, scope);
    else if (pattern.type !== 'ObjectPattern') refuse(wordsFor(pattern));
    else
      for (const field of pattern.properties) {
        if (field.type !== 'Property' || field.computed || field.key.type !== 'Identifier') refuse(wordsFor(field));
        this.bind(field.value, this.member(value, field.key.name), scope);
      }
  }

  invoke(callee: unknown, args: unknown[], { isMessage = false, self = undefined as unknown } = {}): unknown {
    if (!(callee instanceof Closure) || callee.node.generator) throw new WouldThrow('this call');
    if (this.#depth > 20) throw new WouldThrow('a function that calls itself');
    this.step();
    const { params, body, type } = callee.node;
    const { names, effects, frame } = this;
    const { guard } = effects;
    const run = () => {
      if (type !== 'ArrowFunctionExpression') names.assign('this', self ?? new NotCarried('this "this"'), names.scope);
      for (const [index, param] of params.entries())
        if (param.type === 'RestElement') this.bind(param.argument, args.slice(index), names.scope);
        else this.bind(param, args[index], names.scope);
      if (body.type !== 'BlockStatement') return isMessage ? readMessage(body, this) : this.value(body);
      for (const { name } of declaredBy(body))
        if (!names.scope.names.has(name)) names.assign(name, undefined, names.scope);
      this.block(body.body);
      return this.frame.result(guard);
    };
    this.#depth++;
    this.frame = new Frame(effects);
    try {
      return names.scoped(run, callee.scope, true);
    } finally {
      this.#depth--;
      [effects.guard, this.frame] = [guard, frame];
    }
  }

  /** Gives its value, if it is an expression. */
  statement(node: AnyNode): unknown {
    switch (node.type) {
      case 'EmptyStatement':
      case 'FunctionDeclaration':
        return;
      case 'ExpressionStatement':
        return this.value(node.expression);
      case 'BlockStatement':
        return this.names.scoped(() => this.block(node.body));
      case 'VariableDeclaration':
        return this.#declare(node);
      case 'IfStatement':
        return this.#if(node);
      case 'SwitchStatement':
        return this.frame.switch(() => this.statement(asIfs(node) ?? refuse(wordsFor(node))));
      case 'ReturnStatement':
        return this.frame.return(node.argument ? this.value(node.argument) : undefined);
      case 'BreakStatement':
      case 'ContinueStatement':
        return node.label ? refuse(wordsFor(node)) : this.frame.leave(node.type === 'BreakStatement');
      case 'ThrowStatement':
        return this.effects.check(false);
      case 'TryStatement':
        return this.#try(node);
      case 'ForStatement':
      case 'ForOfStatement':
      case 'ForInStatement':
      case 'WhileStatement':
      case 'DoWhileStatement':
        return readLoop(node, this);
      default:
        return refuse(wordsFor(node));
    }
  }

  #declare({ kind, declarations }: VariableDeclaration): void {
    const scope = this.names.scopeFor(kind);
    for (const { id, init } of declarations)
      if (init || !scope.names.has(nameOf(id)))
        this.bind(
          id,
          init ? (id.type === 'Identifier' ? valueToKeep(init, this) : this.value(init)) : undefined,
          scope,
        );
  }

  #if({ test, consequent, alternate }: IfStatement): void {
    const condition = this.condition(test);
    const other = typeof condition === 'boolean' && (condition ? alternate : consequent);
    // An earlier check may be what rules the other branch out, and that check can fail.
    if (other && this.#reachOf(other).jumps.length > 0) this.effects.request.course.hasStop = true;
    this.names.fork(
      condition,
      () => this.statement(consequent),
      () => alternate && this.statement(alternate),
    );
  }

  /** The handler runs only after a failure, and the test then fails in any case. */
  #try({ block, handler, finalizer }: TryStatement): void {
    const { effects, names } = this;
    const { guard, isForgiving: wasForgiving } = effects;
    // A value from before the block would outlive the failure, and be checked in place of the new one.
    const hasFallback = [...this.#reachOf(block).names].some(
      (name) => names.held(name) && isPrimitive(names.held(name)),
    );
    effects.isForgiving ||= Boolean(handler && onlyLogs(handler.body) && !hasFallback && !this.#reachOf(handler).acts);
    try {
      this.statement(block);
    } finally {
      effects.isForgiving = wasForgiving;
    }
    if (!finalizer) return;
    // It also runs after a `return` or a `break`.
    const after = effects.guard;
    effects.guard = guard;
    this.statement(finalizer);
    effects.guard = all(after, effects.guard);
  }
}
