import { fstatSync, statSync } from 'node:fs';
import { resolve, sep } from 'node:path';
import { IncompleteError } from '../../errors/incomplete-error.ts';
import { exit } from '../../health/exit-code.ts';
import type { Screen } from '../../reports/terminal/progress.ts';
import { inert, styleOf } from '../../reports/terminal/style.ts';

function screenOn(stream: NodeJS.WriteStream): Screen {
  const { NO_COLOR, FORCE_COLOR, TERM, CI } = process.env;
  const isTerminal = Boolean(stream.isTTY) && TERM !== 'dumb';
  return {
    write: (text) => stream.write(text),
    style: styleOf(!NO_COLOR && (FORCE_COLOR ? FORCE_COLOR !== '0' : isTerminal)),
    live: isTerminal && !CI && !NO_COLOR,
    columns: stream.columns,
  };
}

/** Standard error, where everything for people goes. */
export const screen = screenOn(process.stderr);
export const outputStyle = () => screenOn(process.stdout).style;

export const say = (line: string) => screen.write(`${inert(line)}\n`);

export function warn(message: string): void {
  screen.write(`${screen.style.yellow('warning')}: ${message.split('\n').map(inert).join('\n')}\n`);
}

/** What the layers below need from the process, which they may not read themselves. */
export const processContext = { variables: process.env, warn };

/** Writes to standard output and waits for the write to complete. A closed pipe is not an error. */
export function print(text: string): Promise<void> {
  return new Promise((resolve, reject) => {
    process.stdout.write(text, (error) => {
      const isClosed = /EPIPE|DESTROYED|ECONNRESET/.test((error as NodeJS.ErrnoException | null)?.code ?? '');
      if (error && !isClosed) reject(new IncompleteError(`standard output cannot be written: ${error.message}`));
      else resolve();
    });
  });
}

/** A predicate for this command's outputs: the named files, files in named folders, and redirected stdout or stderr. */
export function outputsAmong(named: (string | undefined)[]): (file: string) => boolean {
  const paths = named.flatMap((path) => (path ? resolve(path) : []));
  const redirected = [fstatSync(1), fstatSync(2)].filter((stats) => stats.isFile());
  return (file) => {
    if (paths.some((path) => file === path || file.startsWith(path + sep))) return true;
    const stats = redirected.length > 0 ? statSync(file, { throwIfNoEntry: false }) : undefined;
    return redirected.some(({ ino, dev }) => stats?.ino === ino && stats.dev === dev);
  };
}

export const stopping = new AbortController();

/** Fires on the first SIGINT, SIGTERM, SIGHUP or Ctrl-Break, and leaves it to the command to wind down. A third ends the process. */
export function stopSignal(): AbortSignal {
  let count = 0;
  for (const name of ['SIGINT', 'SIGTERM', 'SIGHUP', 'SIGBREAK'] as const) {
    process.on(name, () => {
      // One Ctrl-C often arrives twice: from the terminal, and passed on by npm.
      if (++count > 2) process.exit(exit.incomplete);
      stopping.abort(`the run was interrupted by ${name}`);
    });
  }
  return stopping.signal;
}
