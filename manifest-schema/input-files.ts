/** The files that a manifest names: bodies, uploads and tables of cases. */

import { existsSync, readFileSync, realpathSync, statSync } from 'node:fs';
import { dirname, isAbsolute, join, normalize, relative, resolve, sep } from 'node:path';
import { withSlashes } from '../runner/files/paths.ts';
import { limits, mebibytes } from '../runner/values/limits.ts';
import { memoized } from '../runner/values/memoized.ts';
import { sha256 } from './hash.ts';
import { hasPlaceholder } from './placeholders.ts';
import { InvalidInput } from './problems.ts';
import { fileErrors } from './source/source.ts';

export interface InputFile {
  /** From the folder of the manifest's first file, with forward slashes. An expanded test names it so. */
  name: string;
  path: string;
  bytes: Buffer;
  sha256: string;
  /** The manifest files that name it, each with the paths by which it does. */
  namedBy: Map<string | undefined, string[]>;
}

/** `folder` is that of the manifest file that names it. Throws an error that says why there is no such file. */
export type FileReader = (file: Pick<InputFile, 'name' | 'path'>, folder: string) => Buffer;

/** Marks the top of an archive's manifest, which has no repository around it. */
export const rootMarker = '.verdict-root';

function repositoryOf(folder: string): string | undefined {
  if (existsSync(join(folder, '.git')) || existsSync(join(folder, rootMarker))) return folder;
  return dirname(folder) === folder ? undefined : repositoryOf(dirname(folder));
}

/** A manifest may come from anybody's pull request, and must not send a machine's other files to a target. */
function refuseOutside(path: string, folder: string): void {
  const repository = repositoryOf(folder);
  const fromTop = relative(repository ?? folder, path);
  if (fromTop.split(sep)[0] === '..' || isAbsolute(fromTop))
    throw new Error(`it is outside the manifest's ${repository ? 'repository' : 'folder'}`);
  if (
    relative(folder, path)
      .split(sep)
      .some((part) => part.startsWith('.') && part !== '..')
  )
    throw new Error('it is hidden, or in a hidden folder');
}

const tooLarge = () =>
  new Error(`together, the manifest's files are past the limit of ${mebibytes(limits.inputBytes)}`);

export const readFromDisk: FileReader = ({ path }, folder) => {
  refuseOutside(path, folder);
  // Only the native call spells out the short names of Windows, in which .env is ENV~1.
  const real = realpathSync.native(path);
  refuseOutside(real, realpathSync.native(folder));
  const stats = statSync(real);
  if (!stats.isFile()) throw new Error('it is not a regular file');
  if (stats.size > limits.inputBytes) throw tooLarge();
  return readFileSync(real);
};

/** Files that another process has read, in base64 by name. */
export type SentFiles = Record<string, string>;

export const sendFiles = (files: Iterable<InputFile> = []): SentFiles =>
  Object.fromEntries(Array.from(files, ({ name, bytes }) => [name, bytes.toString('base64')]));

export const readFromSent =
  (sent: SentFiles = {}): FileReader =>
  ({ name }) => {
    if (!Object.hasOwn(sent, name)) throw new Error('it did not come with the tests');
    return Buffer.from(String(sent[name]), 'base64');
  };

export class InputFiles {
  readonly byName = new Map<string, InputFile>();
  #size = 0;

  constructor(
    readonly home: string,
    readonly read: FileReader = readFromDisk,
  ) {}

  /** The file at a path that is written in a manifest file. Throws `InvalidInput`. */
  get = (written: string, namedBy: string | undefined): InputFile => this.#namedBy(namedBy)(written);

  readonly #namedBy = memoized((file: string | undefined) => memoized((written: string) => this.#open(written, file)));

  #open(written: string, namedBy: string | undefined): InputFile {
    try {
      if (hasPlaceholder(written))
        throw new Error('its name can hold no placeholder, other than ${case.NAME} or ${with.NAME}');
      if (isAbsolute(written)) throw new Error("write it relative to the manifest's file");
      const folder = resolve(namedBy === undefined ? this.home : dirname(namedBy));
      const path = resolve(folder, written);
      const name = withSlashes(namedBy === undefined ? normalize(written) : relative(this.home, path));
      // Read even if it is known: another manifest file may be allowed less.
      const bytes = this.read({ name, path }, folder);
      const known = this.byName.get(name);
      if (!known) this.#size += bytes.length;
      if (this.#size > limits.inputBytes) throw tooLarge();
      const file = known ?? { name, path, bytes, sha256: sha256(bytes), namedBy: new Map() };
      this.byName.set(name, file);
      file.namedBy.set(namedBy, [...(file.namedBy.get(namedBy) ?? []), withSlashes(normalize(written))]);
      return file;
    } catch (error) {
      const { code = '', message } = error as NodeJS.ErrnoException;
      throw new InvalidInput(`the file "${written}" cannot be used: ${fileErrors[code] ?? message}`);
    }
  }
}
