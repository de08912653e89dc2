import { runTests as runProject, testOf } from '../../support/verdict.ts';

export const open = (path, more = {}) => ({ action: 'open', path, ...more });
export const sees = (text, more = {}) => ({ action: 'expectText', text, ...more });
export const browserTest = (key, steps, spec = {}) => testOf(key, 'browser', { ...spec, steps });
export const flowTest = (key, steps) => testOf(key, 'flow', { steps });

/** Runs tests on HTTP targets, with all that the command can print in `output`. */
export async function runTests(tests, targets, { args = [], ...options } = {}) {
  const typed = Object.fromEntries(
    Object.entries(targets).map(([name, target]) => [name, { type: 'http', ...target }]),
  );
  const run = await runProject(tests, typed, { args: ['--verbose', ...args], ...options });
  return { ...run, output: run.stdout + run.stderr };
}
