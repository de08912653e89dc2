/** Parses a script, and reads it. */
import type { Effects } from './effects.ts';
import type { Scope } from './names.ts';
import { Script } from './script.ts';
import { statementsOf } from './syntax.ts';

/** `where` names the script in reasons. */
export function readScript(source: string, where: string, effects: Effects): void {
  const statements = statementsOf(source);
  if (!Array.isArray(statements))
    return void effects.lost.push(`line ${statements.line} of ${where} is not valid JavaScript`);
  const home: Scope['home'] = { effects };
  const scope: Scope = { names: new Map(), outer: effects.variables.globals, isFunction: true, home };
  effects.guard = true;
  effects.variables.startScript();
  new Script(effects, { where, source, scope }).block(statements);
  // Callbacks are read last, but in Postman they run before the next test script.
  if (effects.hasResponse && effects.isInherited)
    for (const [scope, name] of effects.sent.flatMap(({ sets }) => sets)) effects.spoil(scope, name);
  effects.timers.run();
  home.changes = effects.variables.changes;
}
