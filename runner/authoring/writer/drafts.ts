import type { Secrets } from '../../../environments/secrets.ts';
import type { Registry } from '../../../kinds/definition.ts';
import { manifestFrom } from '../../../manifest-schema/load.ts';
import { InvalidInput, type Problem, pathText, problemsOf } from '../../../manifest-schema/problems.ts';
import type { Test, WrittenTest } from '../../../manifest-schema/types.ts';
import { isObject, mapChildren } from '../../values/values.ts';
import { hostsAndSecretsIn } from '../safety/portability.ts';

/** A test on its way into a manifest. */
export interface Draft {
  test: WrittenTest;
  /** Written beside `enabled: false`, or else beside the name. */
  comment?: string;
}

/**
 * The tests as the runner will read them, once its validator has passed them and they name no host and hold no secret.
 * Throws `InvalidInput`; each problem's `path` starts with `tests[index]`.
 */
export async function checkedTests(tests: unknown[], registry: Registry, secrets?: Secrets): Promise<Test[]> {
  const manifest = await manifestFrom({ project: 'draft', tests: withoutUndefined(tests) }, registry).catch(problemsOf);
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

function withoutUndefined(value: unknown): unknown {
  const copy = mapChildren(value, withoutUndefined);
  if (!isObject(copy) || !Object.values(copy).includes(undefined)) return copy;
  return Object.fromEntries(Object.entries(copy).filter(([, field]) => field !== undefined));
}
