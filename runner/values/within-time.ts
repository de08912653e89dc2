import { type Context, createContext, Script } from 'node:vm';

let timed: { script: Script; context: Context } | undefined;

/** Runs synchronous work, which no timer could stop, and gives what `late` does if it takes too long. */
export function withinTime<T>(ms: number, work: () => T, late: () => T): T {
  timed ??= { script: new Script('run()'), context: createContext() };
  timed.context.run = work;
  try {
    return timed.script.runInContext(timed.context, { timeout: Math.ceil(ms) });
  } catch (error) {
    if (Object(error).code !== 'ERR_SCRIPT_EXECUTION_TIMEOUT') throw error;
    return late();
  } finally {
    timed.context.run = undefined;
  }
}
