import { createLogger, type LogLevel } from '../../logging.ts';
import { inert } from '../../reports/terminal/style.ts';
import { screen, warn } from './terminal.ts';

function printForPeople(line: string): void {
  const { level, time, msg } = JSON.parse(line);
  if (level > 30) warn(msg);
  else screen.write(`${screen.style.dim(time)} ${inert(msg)}\n`);
}

/** The log of a server or a worker: plain lines, or JSON lines if a level is given. It takes only redacted text. */
export async function openServiceLog(level?: LogLevel) {
  const logger = await createLogger(level ?? 'info', level ? undefined : printForPeople);
  return { log: (message: string) => logger.info({}, message), warn: (message: string) => logger.warn({}, message) };
}
