/** Guesses, on the careful side, at what could change data. Only tools guess: the runner goes by the label. */

import { expandTest } from '../../../manifest-schema/expand/plain-test.ts';
import { writes } from '../../../manifest-schema/tests.ts';
import type { Test, WrittenTest } from '../../../manifest-schema/types.ts';
import { builtIn } from '../../registry/built-in.ts';
import type { Draft } from '../writer/drafts.ts';

export const couldChangeData = (test: Test) =>
  writes(test) || test.steps.some(({ definition, spec }) => definition.authoring?.couldChangeData?.(spec) ?? true);

export function requiringWrites(test: WrittenTest): WrittenTest {
  const { requires = [], ...rest } = test.spec;
  return { ...test, spec: { requires: [...new Set([...requires, 'writes'])], ...rest } };
}

/** With `enabled` before the spec, where a reader sees it. */
export function disabled({ spec, ...head }: WrittenTest): WrittenTest {
  return { ...head, enabled: false, spec };
}

/** A test that could change data is disabled and requires `writes`, until a person has read it. */
export function heldBack({ test, comment }: Draft, registry = builtIn): Draft {
  if (!couldChangeData(expandTest(test, registry))) return { test, comment };
  return { test: disabled(requiringWrites(test)), comment: ['it could change data', comment ?? []].flat().join('; ') };
}
