import { spawnSync } from 'node:child_process';
import { expect } from 'vitest';

export const is = (path, value) => ({ path, op: 'equals', value });

/** Checks a run whose tests each have a key that starts with the right verdict. A wrong one is shown with its message. */
export function expectVerdictsByKey({ document }) {
  const wrong = document.results.filter(({ key, verdict }) => !key.startsWith(`${verdict}.`));
  expect(wrong.map(({ key, verdict, message }) => `${key} is ${verdict}: ${message}`)).toEqual([]);
  expect(document.results.length).toBeGreaterThan(0);
}

/** Whether a process runs. One that has ended and waits to be reaped does not. */
export function isRunning(pid) {
  return /^[^Z]/.test(spawnSync('ps', ['-o', 'stat=', '-p', String(pid)], { encoding: 'utf8' }).stdout.trim());
}
