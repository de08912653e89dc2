/** `run --watch`: runs the selected tests, and then again those that an edit changes. */

import { dirname } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { problemsOf } from '../../../manifest-schema/problems.ts';
import { summarize } from '../../../manifest-schema/summary.ts';
import type { Results, Test, TestResult } from '../../../manifest-schema/types.ts';
import { stampsOf } from '../../files/stamps.ts';
import { exit, exitCode } from '../../health/exit-code.ts';
import { changesSince } from '../../planning/changes.ts';
import { renderProblems } from '../../reports/terminal/problems.ts';
import { plural } from '../../values/plain-text.ts';
import type { Inputs } from '../options/inputs.ts';
import { screen } from '../output/terminal.ts';

interface Watched {
  /** The files and folders that were named, or the default ones. */
  paths: string[];
  /** Throws `InvalidInput`. */
  load(): Promise<Inputs>;
  /** Gives nothing if no selected test passes the filter. */
  run(inputs: Inputs, filter?: (test: Test) => boolean): Promise<Results | undefined>;
  signal: AbortSignal;
}

const pollMs = 100;

/** Goes on until the signal. Gives the exit code of each test's latest result, taken together. */
export async function watch({ paths, load, run, signal }: Watched): Promise<number> {
  const latest = new Map<string, TestResult>();
  let last: (Inputs & { environmentStamps: string }) | undefined;
  let document: Results | undefined;
  let files = paths;
  let isInvalid = false;
  while (!signal.aborted) {
    let stamps = stampsOf(files);
    let note = '';
    try {
      const inputs = await load();
      const { manifest, environment } = inputs;
      const own = manifest.files ?? [];
      const named = Array.from(manifest.inputs.values(), ({ path }) => path);
      const folders = own.filter((file) => !paths.includes(file)).map(dirname);
      const all = [...paths, ...own, ...folders, ...named, ...(environment.files ?? [])];
      // An edit made while the files were being read must not be missed.
      stamps = stamps === stampsOf(files) ? stampsOf(all) : '';
      files = all;
      const environmentStamps = stampsOf(environment.files ?? []);
      const changesOf = last?.environmentStamps === environmentStamps && changesSince(last.manifest, manifest);
      const ran = await run(
        inputs,
        changesOf ? (test) => changesOf(test).length > 0 || !latest.has(test.key) : undefined,
      );
      last = { ...inputs, environmentStamps };
      document = ran ?? document;
      for (const result of ran?.results ?? []) latest.set(result.key, result);
      const keys = new Set(manifest.tests.map(({ key }) => key));
      for (const key of latest.keys()) if (!keys.has(key)) latest.delete(key);
      const { failed, error } = summarize([...latest.values()]).summary;
      note = `${ran ? '' : 'No selected test has changed. '}${failed + error > 0 ? `${plural(failed + error, 'test')} red. ` : ''}`;
      isInvalid = false;
    } catch (error) {
      const problems = problemsOf(error);
      screen.write(renderProblems(problems, screen.style));
      files = [...files, ...problems.flatMap(({ file }) => (file ? [file, dirname(file)] : []))];
      stamps = stampsOf(files);
      isInvalid = true;
    }
    if (!signal.aborted) screen.write(screen.style.dim(`\n${note}Watching for edits; Ctrl-C ends.\n`));
    await untilEdited(files, stamps, signal);
  }
  if (isInvalid || !document) return isInvalid ? exit.invalid : exit.incomplete;
  const results = [...latest.values()];
  return exitCode({ ...document, ...summarize(results), results });
}

/** Waits until the files have changed and then stayed the same for a moment, so that none is read half written. */
async function untilEdited(files: string[], loaded: string, signal: AbortSignal): Promise<void> {
  for (let seen = loaded; !signal.aborted; ) {
    await sleep(pollMs);
    const now = stampsOf(files);
    if (now !== loaded && now === seen) return;
    seen = now;
  }
}
