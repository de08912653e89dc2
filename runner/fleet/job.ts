/** What a server tells a worker: tests as they are written, with their placeholders, and nothing of an environment. */

import { InvalidInput } from '../../manifest-schema/problems.ts';
import { parseAsTyped } from '../../manifest-schema/source/as-typed.ts';
import { stepsOf, stepTrail } from '../../manifest-schema/steps.ts';
import type { Manifest, SourcePlace, Test, Trail } from '../../manifest-schema/types.ts';
import { assembleManifest } from '../../manifest-schema/validate.ts';
import { stringifyJson } from '../../manifest-schema/values/json.ts';
import { isObject } from '../../manifest-schema/values/values.ts';
import type { Redactor } from '../engine/redactor.ts';
import type { RunOptions } from '../engine/run.ts';

const version = 1;

/** All that a server decides of how a job is run. */
export type JobOptions = Pick<RunOptions, 'runId' | 'retries' | 'verbose' | 'targetNames' | 'command'>;

export interface Job {
  manifest: Manifest;
  options: JobOptions;
}

const placeName = (test: Test, trail: Trail) => [test.key, ...trail].join(' ');

/** The parts of a test at which a failure may be located. */
function trailsOf(test: Test): Trail[] {
  const assertions = (trail: Trail, list: unknown[] = []) =>
    list.map((_, index) => [...trail, 'spec', 'assertions', index, 'path']);
  const ofSteps = stepsOf(test).flatMap((step, index) => {
    const trail = stepTrail(test, index);
    const actions = step.kind === 'browser' ? step.spec.steps.map((_, at) => [...trail, 'spec', 'steps', at]) : [];
    return [trail, ...actions, ...assertions(trail, step.spec.assertions)];
  });
  return test.kind === 'flow' ? [[], ...ofSteps, ...assertions([], test.spec.assertions)] : ofSteps;
}

/** A job travels as text, since PostgreSQL's own JSON reorders keys and refuses NUL, and its driver rounds numbers. */
export function jobText(manifest: Manifest, tests: Test[], options: JobOptions, redactor: Redactor): string {
  const { project, requirements, files } = manifest;
  const { runId, retries, verbose, targetNames, command } = options;
  const places = tests.flatMap((test) =>
    trailsOf(test).flatMap((trail) => {
      const place = manifest.locate?.(test, trail);
      return place ? [[placeName(test, trail), { ...place, text: place.text && redactor.written(place.text) }]] : [];
    }),
  );
  const theirs = requirements && Object.fromEntries(tests.map(({ requirement: id }) => [id, requirements[id]]));
  return stringifyJson({
    ...{ version, runId, retries, verbose, targetNames, files, command: command && redactor.written(command) },
    manifest: { project, requirements: theirs, tests },
    places: Object.fromEntries(places),
  });
}

/** Validates a job's tests as a manifest's are. Throws `InvalidInput`. */
export async function parseJob(text: string): Promise<Job> {
  // As a file is, so that a body's numbers and keys are still sent as they were written.
  const { value: job, hasAsTyped } = parseAsTyped(text, Infinity);
  if (!isObject(job) || job.version !== version)
    throw new InvalidInput('it is of another release of Verdict; give servers and workers the same one');
  const { runId, retries, verbose, targetNames, command, files, places } = job;
  const placeAt = (name: string) => (isObject(places) ? (places[name] as SourcePlace | undefined) : undefined);
  return {
    manifest: {
      ...(await assembleManifest([{ value: job.manifest, hasAsTyped }])),
      files: Array.isArray(files) ? files.map(String) : [],
      locate: (test, trail = []) => placeAt(placeName(test, trail)) ?? placeAt(test.key),
    },
    options: {
      runId: String(runId),
      retries: Number(retries ?? 0),
      verbose: verbose === true,
      command: typeof command === 'string' ? command : undefined,
      targetNames: Array.isArray(targetNames) ? targetNames.map(String) : undefined,
    },
  };
}
