/** What a server tells a worker: tests as they are written, with their placeholders, and nothing of an environment. */

import type { Registry } from '../../kinds/definition.ts';
import { writtenRoutines } from '../../manifest-schema/expand/routines.ts';
import { fixturesOf, withFixtures, writtenFixtures } from '../../manifest-schema/fixtures.ts';
import { readFromSent, type SentFiles, sendFiles } from '../../manifest-schema/input-files.ts';
import { placeAt } from '../../manifest-schema/origin.ts';
import { InvalidInput } from '../../manifest-schema/problems.ts';
import { writtenSchemas } from '../../manifest-schema/shared-schemas.ts';
import { parseRawJson } from '../../manifest-schema/source/raw-scalar.ts';
import { placeOf, relocate } from '../../manifest-schema/tests.ts';
import type { Manifest, PathSegments, SourcePlace, Test } from '../../manifest-schema/types.ts';
import { assembleManifest } from '../../manifest-schema/validate.ts';
import type { Redactor } from '../engine/redactor.ts';
import type { RunOptions } from '../engine/run.ts';
import { stringifyJson } from '../values/json.ts';
import { isObject } from '../values/values.ts';

const version = 1;

/** All that a server decides of how a job is run. */
export type JobOptions = Pick<RunOptions, 'runId' | 'retries' | 'verbose' | 'trace' | 'targetNames' | 'command'>;

const placeName = (test: Test, segments: PathSegments) => [test.key, ...segments].join(' ');

/** The parts of a test at which a failure may be located. */
function locationsOf(test: Test): PathSegments[] {
  const assertions = (segments: PathSegments, list: unknown[] = []) =>
    list.map((_, index) => [...segments, 'spec', 'assertions', index, 'path']);
  const ofSteps = test.steps.flatMap(({ path, spec, definition }) => [
    path,
    ...(definition.ownSteps?.(spec) ?? []).map((_, index) => [...path, 'spec', 'steps', index]),
    ...assertions(path, spec.assertions),
  ]);
  return [[], ...ofSteps, ...assertions([], test.assertions)];
}

/** A job travels as text, since PostgreSQL's own JSON reorders keys and refuses NUL, and its driver rounds numbers. */
export function jobText(manifest: Manifest, tests: Test[], options: JobOptions, redactor: Redactor): string {
  const { project, requirements, files } = manifest;
  const { runId, retries, verbose, trace, targetNames, command } = options;
  const all = withFixtures(tests);
  const quoted = (name: string, place?: SourcePlace) =>
    place ? [[name, { ...place, text: place.text && redactor.written(place.text) }]] : [];
  const places = all.flatMap((test) => [
    ...locationsOf(test).flatMap((segments) => quoted(placeName(test, segments), placeOf(test, segments))),
    ...quoted(placeName(test, ['cases']), placeAt(test.origin?.row)),
  ]);
  const theirs = requirements && Object.fromEntries(tests.map(({ requirement: id }) => [id, requirements[id]]));
  return stringifyJson({
    ...{ version, runId, retries, verbose, trace, targetNames, files, command: command && redactor.written(command) },
    manifest: {
      ...{ project, requirements: theirs, tests: tests.map(({ written }) => written) },
      // The worker's own environment says which of these its sign-ins use.
      routines: writtenRoutines(manifest.routines, 'inner'),
      fixtures: writtenFixtures(fixturesOf(tests)),
      schemas: all.some((test) => test.schemas) ? writtenSchemas(all) : undefined,
    },
    inputs: sendFiles(all.flatMap((test) => [...(test.files?.values() ?? [])])),
    places: Object.fromEntries(places),
  });
}

/** Validates a job's tests as a manifest's are. Throws `InvalidInput`. */
export async function parseJob(text: string, registry: Registry): Promise<{ manifest: Manifest; options: JobOptions }> {
  // As a file is, so that a body's numbers and keys are still sent as they were written.
  const { value: job, hasRawScalars } = parseRawJson(text, Infinity);
  if (!isObject(job) || job.version !== version)
    throw new InvalidInput('it is of another release of Verdict; give servers and workers the same one');
  const { runId, retries, verbose, trace, targetNames, command, files, places } = job;
  const placeNamed = (name: string) => (isObject(places) ? (places[name] as SourcePlace | undefined) : undefined);
  const readFile = readFromSent(job.inputs as SentFiles);
  const manifest = await assembleManifest([{ value: job.manifest, hasRawScalars }], registry, {
    readFile,
    isExcerpt: true,
  });
  relocate(
    manifest,
    (test, path) => placeNamed(placeName(test, path)) ?? (path[0] === 'cases' ? undefined : placeNamed(test.key)),
  );
  return {
    manifest: { ...manifest, files: Array.isArray(files) ? files.map(String) : [] },
    options: {
      runId: String(runId),
      retries: Number(retries ?? 0),
      verbose: verbose === true,
      trace: trace === true,
      command: typeof command === 'string' ? command : undefined,
      targetNames: Array.isArray(targetNames) ? targetNames.map(String) : undefined,
    },
  };
}
