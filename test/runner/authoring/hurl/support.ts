import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { folderWith, verdict, withResults } from '../../../support/verdict.ts';

export async function convert(files, flags = ['--enable']) {
  const cwd = folderWith(files);
  const done = await verdict(['generate', 'hurl', '.', '--project', 'p', '--out', 'verdict.yaml', ...flags], { cwd });
  expect(done.stderr).toContain('Carried over');
  return { cwd, said: done.stderr, manifest: readFileSync(join(cwd, 'verdict.yaml'), 'utf8') };
}

/** `verdicts` has those of each file's tests, joined. */
export async function convertAndRun(files, target) {
  const environment = { name: 'test', labels: ['writes'], targets: { api: { type: 'http', ...target } } };
  const made = await convert({ ...files, 'test.env.json': JSON.stringify(environment) });
  const run = async () => {
    const { document } = withResults(await verdict(['run', 'verdict.yaml', '--env', 'test.env.json'], made));
    const verdicts = {};
    for (const { requirement, verdict } of document.results)
      verdicts[requirement] = [verdicts[requirement] ?? [], verdict].flat().join(' ');
    return verdicts;
  };
  return { ...made, run, verdicts: await run() };
}
