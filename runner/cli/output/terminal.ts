import { closeSync, fstatSync, openSync, renameSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { dirname, resolve, sep } from 'node:path';
import { makeFolder } from '../../files/folders.ts';
import type { Screen } from '../../reports/terminal/progress.ts';
import { inert, styleOf } from '../../reports/terminal/style.ts';

/** A failure that is neither the input's fault nor a bug: it is told in one line, and the exit code is 4. */
export class IncompleteError extends Error {}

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

export function warn(message: string): void {
  screen.write(`${screen.style.yellow('warning')}: ${message.split('\n').map(inert).join('\n')}\n`);
}

/** Writes to standard output, and waits until a slow reader has taken it. A reader that has left is no error. */
export function print(text: string): Promise<void> {
  return new Promise((resolve, reject) => {
    process.stdout.write(text, (error) => {
      const isClosed = /EPIPE|DESTROYED|ECONNRESET/.test((error as NodeJS.ErrnoException | null)?.code ?? '');
      if (error && !isClosed) reject(new IncompleteError(`standard output cannot be written: ${error.message}`));
      else resolve();
    });
  });
}

/** A device or a pipe, such as /dev/stdout, can be neither replaced nor removed. */
const isDevice = (file: string) =>
  file.startsWith('/dev/') || statSync(file, { throwIfNoEntry: false })?.isFile() === false;

function changing(file: string, change: () => void): void {
  try {
    change();
  } catch (error) {
    throw new IncompleteError(`${file} cannot be written: ${(error as Error).message.split(',')[0]}`);
  }
}

/** Writes a whole file or none of it, making its folder. */
export function writeOutput(file: string, content: string | Iterable<string>): void {
  changing(file, () => {
    makeFolder(dirname(file));
    const draft = isDevice(file) ? file : `${file}.${process.pid}.tmp`;
    const descriptor = openSync(draft, 'w');
    try {
      for (const piece of typeof content === 'string' ? [content] : content) writeFileSync(descriptor, piece);
    } finally {
      closeSync(descriptor);
    }
    if (draft !== file) renameSync(draft, file);
  });
}

export function removeOutput(file: string): void {
  changing(file, () => statSync(file, { throwIfNoEntry: false }) && !isDevice(file) && rmSync(file));
}

/** Tells the files that this command writes: those named, those in a named folder, and where its streams are redirected. */
export function outputsAmong(named: (string | undefined)[]): (file: string) => boolean {
  const paths = named.flatMap((path) => (path ? resolve(path) : []));
  const redirected = [fstatSync(1), fstatSync(2)].filter((stats) => stats.isFile());
  return (file) => {
    if (paths.some((path) => file === path || file.startsWith(path + sep))) return true;
    const stats = redirected.length > 0 ? statSync(file, { throwIfNoEntry: false }) : undefined;
    return redirected.some(({ ino, dev }) => stats?.ino === ino && stats.dev === dev);
  };
}

/** Fires on the first SIGINT, SIGTERM or SIGHUP, and leaves it to the command to wind down. A third ends the process. */
export function stopSignal(): AbortSignal {
  const controller = new AbortController();
  let count = 0;
  for (const name of ['SIGINT', 'SIGTERM', 'SIGHUP'] as const) {
    process.on(name, () => {
      // One Ctrl-C often arrives twice: from the terminal, and passed on by npm.
      if (++count > 2) process.exit(4);
      controller.abort(`the run was interrupted by ${name}`);
    });
  }
  return controller.signal;
}
