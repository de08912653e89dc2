import type { RunOptions } from './engine/run.ts';

export const logLevels = ['silent', 'fatal', 'error', 'warn', 'info', 'debug', 'trace'] as const;
export type LogLevel = (typeof logLevels)[number];

/** Spelled out, so that the library's types need no pino installed. */
type Logger = Record<'warn' | 'info' | 'debug', (fields: object, message: string) => void>;

/** A logger on standard error. None when logging is off, which it is by default: pino is then not even loaded. */
export async function openLog(level: LogLevel = 'silent'): Promise<Logger | undefined> {
  if (level === 'silent') return undefined;
  const { pino } = await import('pino');
  const log = pino(
    { level, base: undefined, timestamp: pino.stdTimeFunctions.isoTime },
    { write: (line) => process.stderr.write(line) },
  );
  return log as Logger;
}

/** Adds logging to a run's options. Only results are logged, as they have been redacted. */
export function withLogging(options: RunOptions, log: Logger | undefined): RunOptions {
  if (!log) return options;
  return {
    ...options,
    onStart(tests) {
      log.info({ tests: tests.length }, 'run started');
      options.onStart?.(tests);
    },
    onResult(result) {
      const { key, kind, verdict, durationMs, attempts, failure } = result;
      log.info({ key, kind, verdict, durationMs }, 'test ended');
      const assertions = result.assertions?.map(({ path, op, passed }) => ({ path, op, passed }));
      log.debug({ key, attempts, assertions, classification: failure?.classification }, 'test judged');
      options.onResult?.(result);
    },
    onWarning(message) {
      log.warn({}, message);
      options.onWarning?.(message);
    },
  };
}
