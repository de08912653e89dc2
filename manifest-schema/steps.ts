import type { PathSegments, Step, StepKind, Test, TestKind } from './types.ts';

/** What the format says of each kind: its target by default, and the fields of its subject. */
export const kindFacts = {
  endpoint: { target: 'endpoints', timeoutMs: 30_000, subject: ['ok', 'payload', 'error', 'durationMs'] },
  http: {
    target: undefined,
    timeoutMs: 30_000,
    subject: ['ok', 'status', 'headers', 'body', 'text', 'size', 'url', 'error', 'durationMs'],
  },
  sql: { target: 'database', timeoutMs: 30_000, subject: ['ok', 'rows', 'rowCount', 'error', 'durationMs'] },
  browser: {
    target: 'app',
    timeoutMs: 120_000,
    subject: ['url', 'title', 'steps', 'captured', 'screenshots', 'consoleErrors', 'durationMs'],
  },
  agent: {
    target: 'agents',
    timeoutMs: 120_000,
    subject: ['answer', 'refused', 'safeguard', 'toolCalls', 'toolCallCount', 'durationMs'],
  },
  flow: { target: undefined, timeoutMs: 120_000, subject: ['captured', 'durationMs'] },
} satisfies Record<TestKind, { target?: string; timeoutMs: number; subject: string[] }>;

/** Every test is a list of steps, usually of one. */
export const stepsOf = (test: Test): Step[] => (test.kind === 'flow' ? test.spec.steps : [test]);

/** The way from a test to one of its steps. */
export const stepTrail = (test: Test, index: number): PathSegments =>
  test.kind === 'flow' ? ['spec', 'steps', index] : [];

export const targetNameOf = (step: Step): string | undefined => step.spec.target ?? kindFacts[step.kind].target;

export const usesKind = (test: Test, kind: StepKind) => stepsOf(test).some((step) => step.kind === kind);

export const requiredLabels = (test: Test): string[] =>
  test.kind === 'flow'
    ? [test, ...test.spec.steps].flatMap(({ spec }) => spec.requires ?? [])
    : (test.spec.requires ?? []);

/** A request that may change something, and whose spec does not say that sending it again is harmless. */
export const isSentOnce = (step: Step) =>
  step.kind === 'http' && !isSafeMethod(step.spec.method ?? 'GET') && !step.spec.repeatable;

/** A test that may change data, or costs a model run, is never run a second time on its own account. */
export const isRepeatable = (test: Test) =>
  !requiredLabels(test).includes('writes') && !usesKind(test, 'agent') && !stepsOf(test).some(isSentOnce);

/** Whether an HTTP method only reads. */
export const isSafeMethod = (method: string) => /^(GET|HEAD|OPTIONS)$/i.test(method);
