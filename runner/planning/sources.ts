/** The state of the working tree when a plan was made, so that a later run can detect an outdated plan. */

import { closeSync, openSync, readFileSync, readlinkSync, readSync, realpathSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { sha256 } from '../../manifest-schema/hash.ts';
import type { Manifest } from '../../manifest-schema/types.ts';
import { withSlashes } from '../files/paths.ts';
import { entryAt } from './entries.ts';
import { Checkout } from './git.ts';

export interface Sources {
  head: string;
  /** A hash of each file that differs from that commit. */
  edits: Record<string, string>;
}

/** Whether a file is one that the present command writes. */
export type IsOutput = (file: string) => boolean;

export const checkoutOf = ({ files }: Pick<Manifest, 'files'>) => new Checkout(dirname(files?.[0] ?? '.'));

export const fromRoot = ({ root }: Checkout, file: string) => withSlashes(relative(root, realpathSync.native(file)));

/** With a final slash; empty at the root. */
export const folderOf = (checkout: Checkout, { files = [] }: Pick<Manifest, 'files'>) =>
  files[0] === undefined ? '' : fromRoot(checkout, files[0]).replace(/[^/]*$/, '');

/** Verdict's own output files are ignored, or each plan would differ from the last. */
export const isLeftByVerdict = ({ root }: Checkout, file: string, isOutput: IsOutput) =>
  /(^|\/)\.verdict\//.test(file) || isOutput(join(root, file)) || isPlanOrResults(join(root, file));

function isPlanOrResults(file: string): boolean {
  if (!file.endsWith('.json') || !entryAt(file)?.isFile()) return false;
  const start = Buffer.alloc(64);
  const descriptor = openSync(file, 'r');
  readSync(descriptor, start);
  closeSync(descriptor);
  return /^\{\s*"format": "verdict-(plan|results)"/.test(start.toString());
}

export function sourcesOf(checkout: Checkout, isOutput: IsOutput): Sources {
  const changed = checkout.changedFiles().filter((file) => !isLeftByVerdict(checkout, file, isOutput));
  const edits = changed.map((file) => [file, hashOf(join(checkout.root, file))]);
  return { head: checkout.head(), edits: Object.fromEntries(edits) };
}

function hashOf(path: string): string {
  const found = entryAt(path);
  if (!found) return 'deleted';
  // Git lists a folder when it is a repository of its own, or has taken the place of a file.
  if (found.isDirectory() && entryAt(join(path, '.git')))
    return sha256(JSON.stringify(sourcesOfSubmodule(new Checkout(path)))).slice(0, 16);
  return sha256(found.isFile() ? readFileSync(path) : found.isSymbolicLink() ? readlinkSync(path) : '').slice(0, 16);
}

const sourcesOfSubmodule = (checkout: Checkout) => [
  checkout.head(),
  checkout.changedFiles().map((file) => [file, hashOf(join(checkout.root, file))]),
];
