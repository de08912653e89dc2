import type { RunOptions } from './engine/run.ts';

export const logLevels = ['silent', 'fatal', 'error', 'warn', 'info', 'debug', 'trace'] as const;
export type LogLevel = (typeof logLevels)[number];

/** Spelled out, so that the library's types need no pino installed. */
type Logger = Record<'warn' | 'info' | 'debug', (fields: object, message: string) => void>;

/** Writes JSON lines, by default to standard error. */
export async function createLogger(
  level: LogLevel,
  write = (line: string): void => void process.stderr.write(line),
): Promise<Logger> {
  const { pino } = await import('pino');
  return pino({ level, base: undefined, timestamp: pino.stdTimeFunctions.isoTime }, { write }) as Logger;
}

/** A run's logger. None when logging is off, which it is by default: pino is then not even loaded. */
export const openLog = async (level: LogLevel = 'silent') => (level === 'silent' ? undefined : createLogger(level));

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
