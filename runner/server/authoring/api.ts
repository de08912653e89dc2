/**
 * What the Status page and the authoring routes tell each other. Each route takes SCOPE, as in health/views.ts.
 *
 *   GET    /api/authoring/choices?requirement=R    Choices
 *   POST   /api/authoring/yaml                     TestForm → {yaml}
 *   POST   /api/authoring/trials                   TestForm → Trial
 *   POST   /api/authoring/tests                    TestForm → Written
 *   POST   /api/authoring/proposals                {requirement, model} → Offer
 *   POST   /api/authoring/proposals/:id/approval   Written
 *   DELETE /api/authoring/proposals/:id
 *
 * An invalid test is a 400 with `{error, problems: FormProblem[]}`.
 */
import type { TargetType } from '../../../environments/environment.ts';
import type { TestKind, TestResult } from '../../../manifest-schema/types.ts';

export interface Choices {
  targets: { name: string; type: TargetType; isModel: boolean }[];
  /** Absent if the manifest does not list the requirement. */
  useCases?: string[];
}

/** A test as it was typed. */
export interface TestForm {
  requirement: string;
  /** The whole test. With it, `fields` is not read. */
  yaml?: string;
  /** By their place in the test: `key`, `spec.path`, `spec.assertions[0].op`. */
  fields: Record<string, string>;
}

export interface FormProblem {
  /** A place in the test, as in `fields`; empty for the test as a whole. */
  path: string;
  message: string;
}

export interface Trial {
  result: TestResult;
  /** Screenshots as `data:` URLs, by hash. */
  images: Record<string, string>;
}

/** A model's tests, waiting for approval. */
export interface Offer {
  /** Absent if they would change nothing. */
  id?: string;
  diff: string;
  /** What the diff does not show: the tests that were left out, and why. */
  notes: string[];
}

export interface Written {
  keys: string[];
  files: string[];
  runId?: string;
  notes: string[];
}

interface SpecField {
  label: string;
  /** By default a line of text, read as typed. */
  syntax?: 'text' | 'headers' | 'json or text' | 'yaml';
  hint?: string;
}

/** The usual fields of each kind's spec. The others are written as YAML. */
export const specFields: Record<TestKind, Record<string, SpecField>> = {
  http: {
    target: { label: 'Target' },
    method: { label: 'Method' },
    path: { label: 'Path', hint: '/orders?status=open' },
    headers: { label: 'Headers', syntax: 'headers', hint: 'Authorization: Bearer ${api.TOKEN}' },
    body: { label: 'Body', syntax: 'json or text', hint: 'JSON or text' },
  },
  endpoint: {
    target: { label: 'Target' },
    endpoint: { label: 'Endpoint', hint: 'listOrders' },
    input: { label: 'Input', syntax: 'yaml', hint: '{ status: open }' },
  },
  sql: {
    target: { label: 'Target' },
    query: { label: 'Query', syntax: 'text', hint: 'SELECT id FROM orders WHERE status = $1' },
    params: { label: 'Parameters', syntax: 'yaml', hint: '[open]' },
  },
  browser: {
    target: { label: 'Target' },
    steps: {
      label: 'Steps',
      syntax: 'yaml',
      hint: '- { action: open, path: /orders }\n- { action: expectText, text: Your orders }',
    },
  },
  agent: {
    target: { label: 'Target' },
    agent: { label: 'Agent', hint: 'support' },
    question: { label: 'Question', syntax: 'text' },
  },
  flow: {
    steps: {
      label: 'Steps',
      syntax: 'yaml',
      hint: '- kind: http\n  spec: { target: api, path: /orders }\n  capture: { id: "body[0].id" }',
    },
  },
};
