/** What has been typed into Add test. */
import type { TargetType } from '../../../../environments/environment.ts';
import { type Operator, operands } from '../../../../manifest-schema/operators.ts';
import { kindFacts } from '../../../../manifest-schema/steps.ts';
import type { TestKind } from '../../../../manifest-schema/types.ts';
import { type Choices, specFields } from '../../authoring/api.ts';

export interface AssertionRow {
  path: string;
  op: Operator;
  value: string;
}

export interface FormDraft {
  kind: TestKind;
  /** `key`, `name` and `spec.requires`. */
  common: Record<string, string>;
  /** By kind, so that a look at another kind loses nothing. */
  specs: Record<TestKind, { fields: Record<string, string>; assertions: AssertionRow[] }>;
  /** Takes the place of the form. */
  yaml?: string;
}

const starters: Record<TestKind, { type?: TargetType; assertion?: AssertionRow }> = {
  http: { type: 'http', assertion: { path: 'status', op: 'equals', value: '200' } },
  endpoint: { type: 'endpoints', assertion: { path: 'ok', op: 'equals', value: 'true' } },
  sql: { type: 'postgres', assertion: { path: 'rowCount', op: 'atLeast', value: '1' } },
  browser: { type: 'http' },
  agent: { type: 'agent', assertion: { path: 'answer', op: 'minLength', value: '1' } },
  flow: {},
};

export const formKinds = Object.keys(starters) as TestKind[];

export const targetChoices = (kind: TestKind, { targets }: Choices) =>
  targets.filter(({ type }) => type === starters[kind].type).map(({ name }) => name);

export const takesValue = ({ op }: AssertionRow) => operands[op] !== 'none';

export function blankDraft(choices: Choices): FormDraft {
  const specOf = (kind: TestKind) => {
    const targets = targetChoices(kind, choices);
    const target = targets.find((name) => name === (kindFacts[kind].target ?? 'api')) ?? targets[0] ?? '';
    return [kind, { fields: { target, method: 'GET' }, assertions: [starters[kind].assertion ?? []].flat() }];
  };
  const kind = formKinds.find((candidate) => targetChoices(candidate, choices).length > 0) ?? 'http';
  return { kind, common: {}, specs: Object.fromEntries(formKinds.map(specOf)) };
}

/** Every field on the screen, by its place in the test. */
export function formFields({ kind, common, specs }: FormDraft): Record<string, string> {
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
