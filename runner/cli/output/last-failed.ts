/** The tests that were red when they last ran from this folder, for `--last-failed`. */
import { existsSync, readFileSync } from 'node:fs';
import { isRed } from '../../../manifest-schema/summary.ts';
import type { Results } from '../../../manifest-schema/types.ts';
import { writeOutput } from '../../files/output.ts';
import type { Scope } from '../../health/types.ts';
import { fieldsOf } from '../../values/values.ts';

const file = '.verdict/last-failed.json';
const idOf = ({ project, environment }: Scope) => JSON.stringify([project, environment]);

function read() {
  try {
    return existsSync(file) ? fieldsOf(JSON.parse(readFileSync(file, 'utf8'))) : {};
  } catch {
    return {};
  }
}

export const lastFailed = (scope: Scope, all = read()) => new Set([all[idOf(scope)] ?? []].flat().map(String));

/** A test that did not run this time keeps its place. Nothing is written while nothing fails. */
export function noteFailures(document: Results): void {
  const all = read();
  const before = lastFailed(document, all);
  const keys = new Set(before);
  for (const { key, verdict } of document.results) {
    if (isRed(verdict)) keys.add(key);
    else if (verdict === 'passed') keys.delete(key);
  }
  if (keys.size === before.size && [...keys].every((key) => before.has(key))) return;
  try {
    writeOutput(file, `${JSON.stringify({ ...all, [idOf(document)]: [...keys] })}\n`);
  } catch {
    // The folder may be read-only, and no verdict depends on this file.
  }
}
