/** What has been typed into Add test. */
import type { TargetType } from '../../../../environments/environment.ts';
import { type Operator, operands } from '../../../../manifest-schema/operators.ts';
import { kindFacts } from '../../../../manifest-schema/steps.ts';
import type { TestKind } from '../../../../manifest-schema/types.ts';
import { type Choices, specFields } from '../../authoring/api.ts';

export interface Assertion {
  path: string;
  op: Operator;
  value: string;
}

export interface Draft {
  kind: TestKind;
  /** `key`, `name` and `spec.requires`. */
  common: Record<string, string>;
  /** By kind, so that a look at another kind loses nothing. */
  specs: Record<TestKind, { fields: Record<string, string>; assertions: Assertion[] }>;
  /** Takes the place of the form. */
  yaml?: string;
}

const starters: Record<TestKind, { type?: TargetType; assertion?: Assertion }> = {
  http: { type: 'http', assertion: { path: 'status', op: 'equals', value: '200' } },
  endpoint: { type: 'endpoints', assertion: { path: 'ok', op: 'equals', value: 'true' } },
  sql: { type: 'postgres', assertion: { path: 'rowCount', op: 'atLeast', value: '1' } },
  browser: { type: 'http' },
  agent: { type: 'agent', assertion: { path: 'answer', op: 'minLength', value: '1' } },
  flow: {},
};

export const kinds = Object.keys(starters) as TestKind[];

export const targetsFor = (kind: TestKind, { targets }: Choices) =>
  targets.filter(({ type }) => type === starters[kind].type).map(({ name }) => name);

export const takesValue = ({ op }: Assertion) => operands[op] !== 'none';

export function blankDraft(choices: Choices): Draft {
  const specOf = (kind: TestKind) => {
    const targets = targetsFor(kind, choices);
    const target = targets.find((name) => name === (kindFacts[kind].target ?? 'api')) ?? targets[0] ?? '';
    return [kind, { fields: { target, method: 'GET' }, assertions: [starters[kind].assertion ?? []].flat() }];
  };
  const kind = kinds.find((candidate) => targetsFor(candidate, choices).length > 0) ?? 'http';
  return { kind, common: {}, specs: Object.fromEntries(kinds.map(specOf)) };
}

/** Every field on the screen, by its place in the test. */
export function formFields({ kind, common, specs }: Draft): Record<string, string> {
  const { fields, assertions } = specs[kind];
  return Object.fromEntries([
    ['kind', kind],
    ...['key', 'name', 'spec.requires'].map((path) => [path, common[path] ?? '']),
    ...Object.keys(specFields[kind]).map((name) => [`spec.${name}`, fields[name] ?? '']),
    ...assertions.flatMap((row, index) =>
      Object.entries(row)
        .filter(([part]) => part !== 'value' || takesValue(row))
        .map(([part, text]) => [`spec.assertions[${index}].${part}`, text]),
    ),
  ]);
}
