/** Parses a script, and reads it. */
import { type AnyNode, parse } from 'acorn';
import type { Effects } from './effects.ts';
import { Script } from './script.ts';

/** `where` names the script in reasons. */
export function readScript(source: string, where: string, effects: Effects): void {
  let statements: AnyNode[];
  try {
    statements = parse(source, {
      ecmaVersion: 'latest',
      allowReturnOutsideFunction: true,
      allowAwaitOutsideFunction: true,
      locations: true,
    }).body;
  } catch (error) {
    const line = (error as { loc?: { line: number } }).loc?.line ?? 1;
    effects.lost.push(`line ${line} of ${where} is not valid JavaScript`);
    return;
  }
  effects.guard = true;
  new Script(effects, where).block(statements);
  // Callbacks are read last, but in Postman they run before the next test script.
  if (effects.hasResponse && effects.isInherited)
    for (const [scope, name] of effects.sent.flatMap(({ sets }) => sets)) effects.spoil(scope, name);
  effects.timers.run();
}
