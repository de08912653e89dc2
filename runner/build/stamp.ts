/** Tells whether a build is current, by the content of what it read and of what it wrote. */
import { createHash } from 'node:crypto';
import { existsSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

const sourceFolders = ['manifest-schema', 'environments', 'kinds', 'runner'];
const settings = ['package.json', 'package-lock.json', 'tsconfig.json'];
const isGenerated = (file: string) => /^manifest-schema.compiled.\w+\.js$/.test(file);
const stampFile = join('dist', 'stamp');

const filesIn = (root: string, folders: string[]) =>
  folders
    .flatMap((folder) => readdirSync(join(root, folder), { recursive: true }).map((name) => join(folder, `${name}`)))
    .filter((file) => statSync(join(root, file), { throwIfNoEntry: false })?.isFile());

function hashOf(root: string, files: string[]): string {
  const hash = createHash('sha256');
  for (const file of files.sort()) hash.update(`\0${file}\0`).update(readFileSync(join(root, file)));
  return hash.digest('hex');
}

export const hashSources = (root: string) =>
  hashOf(root, [...settings, ...filesIn(root, sourceFolders).filter((file) => !isGenerated(file))]);

const hashOutputs = (root: string) =>
  hashOf(root, [
    ...filesIn(root, ['manifest-schema']).filter(isGenerated),
    ...filesIn(root, ['dist']).filter((file) => file !== stampFile),
  ]);

/** `sources` is their hash from before the build, so that an edit made during it leaves it stale. */
export function writeStamp(root: string, sources: string): void {
  writeFileSync(join(root, stampFile), sources + hashOutputs(root));
}

export const isStale = (root: string) =>
  !existsSync(join(root, stampFile)) ||
  readFileSync(join(root, stampFile), 'utf8') !== hashSources(root) + hashOutputs(root);
