/** The last step of expanding. Nothing after this knows the shapes that a manifest may give a test. */
import type { KindDefinition, Registry } from '../../kinds/definition.ts';
import type { FlowSpec, Origin, PathSegments, Step, Test, WrittenStep, WrittenTest } from '../types.ts';

/** A flow is not a kind, but validation and timeouts need these facts about it. */
export const flow = { name: 'flow', subject: ['captured', 'durationMs'], timeoutMs: 120_000 };

export const isFlow = ({ kind }: { kind?: unknown }) => kind === flow.name;

const none: never[] = [];

/** The test must have its schema's shape, though its rules may be unchecked. */
export function expandTest(written: WrittenTest, registry: Registry, origin?: Origin): Test {
  const { key, requirement, name, kind, enabled, required, tags, generated, spec } = written;
  const { requires = none, timeoutMs = flow.timeoutMs, assertions = none } = spec;
  const test: Test = {
    key,
    requirement,
    name,
    kind,
    enabled,
    required,
    tags,
    generated,
    written,
    origin,
    requires,
    steps: none,
  };
  if (!isFlow(written)) {
    test.steps = [stepOf({ kind, spec }, registry)];
    return test;
  }
  const steps = (spec as FlowSpec).steps.map((step, index) => stepOf(step, registry, ['spec', 'steps', index], index));
  const allRequired = [...requires, ...steps.flatMap((step) => step.spec.requires ?? [])];
  return { ...test, steps, requires: allRequired, timeoutMs, assertions };
}

function stepOf(written: WrittenStep, { kinds }: Registry, path: PathSegments = none, position?: number): Step {
  const { kind, spec, capture, always, name } = written;
  const definition = kinds.get(kind) as KindDefinition;
  const target = spec.target ?? definition.defaultTarget;
  return { kind, spec, capture, always, name, definition, target, path, position };
}
