import { dirname } from 'node:path';
import type { Secrets } from '../../../environments/secrets.ts';
import type { Registry } from '../../../kinds/definition.ts';
import { InvalidInput, type Problem, pathText, problemsOf } from '../../../manifest-schema/problems.ts';
import type { Test, WrittenTest } from '../../../manifest-schema/types.ts';
import { type AssemblyOptions, assembleManifest } from '../../../manifest-schema/validate.ts';
import { isObject, mapChildren } from '../../values/values.ts';
import { asTest } from '../add/typed.ts';
import { hostsAndSecretsIn } from '../safety/portability.ts';
import { type OpenFile, projectOf } from './manifest-files.ts';
import type { Remark } from './remarks.ts';
import type { SharedParts } from './shared-parts.ts';

/** A test on its way into a manifest. */
export interface Draft {
  test: WrittenTest;
  /** Written beside `enabled: false`, or else beside the name. */
  comment?: string;
  /** The comments that a person typed with it. */
  remarks?: Remark[];
  /** It is a new version of a test, and is not written if that has been deleted. */
  onlyReplaces?: boolean;
}

interface Surroundings extends AssemblyOptions {
  /** The manifest's files, whose routines, fixtures and schemas the tests may use. They are to go into the first. */
  beside?: OpenFile[];
  /** What the tests may use, where there are no files. */
  own?: SharedParts;
}

/** A test as it is to stand in a file: as it was typed, unless it is one of several cases. */
export const typedForm = ({ typed, written }: Test, registry: Registry) =>
  typed ? (asTest(typed, registry) as WrittenTest) : written;

/**
 * The tests as the runner will read them, once its validator has passed them and they name no host and hold no secret.
 * Throws `InvalidInput`; each problem's `path` starts with `tests[index]`.
 */
export async function checkedTests(
  tests: unknown[],
  registry: Registry,
  secrets?: Secrets,
  { beside, own, ...options }: Surroundings = {},
): Promise<Test[]> {
  const project = projectOf(beside ?? []) ?? 'draft';
  const part = {
    value: {
      project,
      ...own,
      defaults: beside?.[0]?.data.defaults,
      tests: withoutUndefined(tests),
    },
    hasRawScalars: true,
  };
  const shared = (beside ?? []).map(({ part, data: { defaults, routines, fixtures, schemas } }) => ({
    ...part,
    value: withoutUndefined({ project, defaults, routines, fixtures, schemas, tests: [] }),
  }));
  const parts = [{ ...part, value: withoutUndefined(part.value) }, ...shared];
  const folder = dirname(beside?.[0]?.file ?? '.');
  const manifest = await assembleManifest(parts, registry, { folder, isExcerpt: true, ...options }).catch(problemsOf);
  const problems: Problem[] = Array.isArray(manifest)
    ? manifest
    : manifest.tests.flatMap((test, index) =>
        hostsAndSecretsIn(test, secrets).map(({ segments, message }) => ({
          path: pathText(['tests', index, ...segments]),
          message,
        })),
      );
  if (!Array.isArray(manifest) && problems.length === 0) return manifest.tests;
  const hide = (text = '') => secrets?.redact(text) ?? text;
  throw new InvalidInput(
    problems.map(({ path, message, code, field }) => ({
      code,
      field: field && hide(field),
      path: hide(path),
      message: hide(message),
    })),
  );
}

export function withoutUndefined(value: unknown): unknown {
  const copy = mapChildren(value, withoutUndefined);
  if (!isObject(copy) || !Object.values(copy).includes(undefined)) return copy;
  return Object.fromEntries(Object.entries(copy).filter(([, field]) => field !== undefined));
}
