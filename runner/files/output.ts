import { closeSync, openSync, renameSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { IncompleteError } from '../errors/incomplete-error.ts';
import { makeFolder } from './folders.ts';

/** A device or a pipe, such as /dev/stdout, can be neither replaced nor removed. */
const isDevice = (file: string) =>
  file.startsWith('/dev/') || statSync(file, { throwIfNoEntry: false })?.isFile() === false;

function withWriteError(file: string, change: () => void): void {
  try {
    change();
  } catch (error) {
    throw new IncompleteError(`${file} cannot be written: ${(error as Error).message.split(',')[0]}`);
  }
}

/** Writes a file atomically, creating its folder. */
export function writeOutput(file: string, content: string | Iterable<string>): void {
  withWriteError(file, () => {
    makeFolder(dirname(file));
    const temporary = isDevice(file) ? file : `${file}.${process.pid}.tmp`;
    const descriptor = openSync(temporary, 'w');
    try {
      for (const piece of typeof content === 'string' ? [content] : content) writeFileSync(descriptor, piece);
    } finally {
      closeSync(descriptor);
    }
    if (temporary !== file) renameSync(temporary, file);
  });
}

/** Writes text or bytes, creating the folder. */
export function saveFile(file: string, content: string | Uint8Array): void {
  withWriteError(file, () => {
    makeFolder(dirname(file));
    writeFileSync(file, content);
  });
}

export function removeOutput(file: string): void {
  withWriteError(file, () => statSync(file, { throwIfNoEntry: false }) && !isDevice(file) && rmSync(file));
}
