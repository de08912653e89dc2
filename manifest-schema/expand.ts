/** Turns what was written into plain tests. Nothing after this knows the shapes that a manifest may give a test. */
import type { KindDefinition, Registry } from '../kinds/definition.ts';
import type { FlowSpec, Origin, PathSegments, Step, Test, WrittenStep, WrittenTest } from './types.ts';

/** What a flow has in place of a kind's definition. */
export const flow = { name: 'flow', subject: ['captured', 'durationMs'], timeoutMs: 120_000 };

/** The test must have its schema's shape, though its rules may be unchecked. */
export function expandTest(written: WrittenTest, { kinds }: Registry, origin?: Origin): Test {
  const stepOf = ({ kind, spec, capture, always, name }: WrittenStep, path: PathSegments, position?: number): Step => {
    const definition = kinds.get(kind) as KindDefinition;
    return {
      kind,
      spec,
      capture,
      always,
      name,
      definition,
      target: spec.target ?? definition.defaultTarget,
      path,
      position,
    };
  };
  const { key, requirement, name, kind, enabled, required, tags, generated, spec } = written;
  const { requires = [], timeoutMs = flow.timeoutMs, assertions = [] } = spec;
  const test: Test = {
    key,
    requirement,
    name,
    kind,
    enabled,
    required,
    tags,
    generated,
    steps: [],
    requires,
    written,
    origin,
  };
  if (kind !== flow.name) {
    test.steps = [stepOf({ kind, spec }, [])];
    return test;
  }
  const steps = (spec as FlowSpec).steps.map((step, index) => stepOf(step, ['spec', 'steps', index], index));
  return {
    ...test,
    steps,
    requires: [...requires, ...steps.flatMap(({ spec }) => spec.requires ?? [])],
    timeoutMs,
    assertions,
  };
}
