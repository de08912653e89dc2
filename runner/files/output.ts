import { closeSync, openSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { devNull } from 'node:os';
import { dirname } from 'node:path';
import { IncompleteError } from '../errors/incomplete-error.ts';
import { makeFolder } from './folders.ts';
import { rename } from './rename.ts';

/** Node would make an ordinary file of that name, which Windows then cannot delete. */
const isNul = (file: string) => process.platform === 'win32' && /^nul$/i.test(file);

/** A device or a pipe, such as /dev/stdout, can be neither replaced nor removed. */
const isDevice = (file: string) =>
  file.startsWith('/dev/') || isNul(file) || statSync(file, { throwIfNoEntry: false })?.isFile() === false;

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
    const descriptor = openSync(isNul(file) ? devNull : temporary, 'w');
    try {
      for (const piece of typeof content === 'string' ? [content] : content) writeFileSync(descriptor, piece);
    } finally {
      closeSync(descriptor);
    }
    if (temporary !== file) rename(temporary, file);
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
  withWriteError(file, () => !isDevice(file) && statSync(file, { throwIfNoEntry: false }) && rmSync(file));
}
