import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { cutShort, runOf } from '../../support/documents.ts';
import { folderWith, verdict } from '../../support/verdict.ts';

export const formats = ['junit', 'sarif', 'markdown', 'github', 'html'];
export const reportFlags = (folder) => formats.flatMap((format) => ['--report', `${format}=${folder}/${format}`]);
export const reportsIn = (folder) =>
  Object.fromEntries(formats.map((format) => [format, readFileSync(join(folder, format), 'utf8')]));

/** Every format of a saved document, by the built command. */
export async function reportsOf(document, files = {}) {
  const cwd = folderWith({ 'results.json': document, ...files });
  expect(await verdict(['report', 'results.json', ...reportFlags('out')], { cwd })).toMatchObject({ code: 0 });
  return reportsIn(join(cwd, 'out'));
}

export const hostile =
  '</pre></script><img src=x onerror=alert(1)> ]]> & "q" \0 \u001b[31m \uffff \ud800 [a](http://b.test) @all | `\n::error::forged\r\n##[error]forged';

/** A run with that text in every place that holds users' text. */
export function hostileRun(fields = {}) {
  const source = { file: `a,b:${hostile}.yaml`, line: 3, column: 5, text: hostile };
  const step = { index: 0, name: hostile, verdict: 'failed', message: hostile };
  const texts = { name: hostile, requirement: hostile, message: hostile, source };
  const failure = {
    ...{ classification: 'unknown', confidence: 'low', evidence: [hostile], rerun: hostile, call: hostile, step },
    ...{ curl: hostile, request: { [hostile]: hostile }, paths: [hostile], nextSteps: [hostile] },
    page: { url: hostile, text: hostile, html: hostile, console: [hostile], failedRequests: [hostile] },
  };
  const assertions = [{ path: hostile, op: hostile, value: hostile, actual: [hostile], passed: false, ...texts }];
  const evidence = [{ type: 'screenshot', name: hostile, path: hostile, sha256: '0'.repeat(64) }];
  return runOf(
    {
      [hostile.toWellFormed()]: {
        verdict: 'failed',
        ...texts,
        assertions,
        steps: [step],
        evidence,
        failure,
        subject: hostile,
      },
      skipped: { verdict: 'skipped', ...texts },
    },
    {
      project: hostile,
      environment: hostile,
      revision: hostile,
      requirements: { [hostile]: { title: hostile } },
      ...fields,
    },
  );
}

/** Runs that a gate refuses, though no test in them has the verdict `failed`. */
export const notGreen = {
  'no tests': runOf({}),
  'only skips': runOf({ a: 'skipped' }),
  'a skipped required test': runOf({ a: 'passed', b: { verdict: 'skipped', required: true } }),
  'a skip under --fail-on-skip': runOf({ a: 'passed', b: 'skipped' }, { policy: { failOnSkip: true } }),
  'a flaky pass under --fail-on-flaky': runOf(
    { a: { verdict: 'passed', flaky: true } },
    { policy: { failOnFlaky: true } },
  ),
  'an incomplete run of passes': runOf({ a: 'passed' }, { status: 'incomplete', reason: 'a shard is missing' }),
  'an interrupted run': runOf({ a: 'passed', b: cutShort }),
};
