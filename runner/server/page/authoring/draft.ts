/** What has been typed into Add test. */
import type { Choices, KindChoice } from '../../authoring/api.ts';

export interface AssertionRow {
  path: string;
  op: string;
  value: string;
}

export interface TypedSpec {
  fields: Record<string, string>;
  assertions: AssertionRow[];
}

export interface TypedTest {
  kind: string;
  /** `key`, `name` and `spec.requires`. */
  common: Record<string, string>;
  /** By kind, so that a look at another kind loses nothing. */
  specs: Record<string, TypedSpec>;
  /** Takes the place of the form. */
  yaml?: string;
}

export function blankTest({ kinds }: Choices): TypedTest {
  const { name } = (kinds.find(({ targets }) => targets.length > 0) ?? kinds[0]) as KindChoice;
  return { kind: name, common: {}, specs: {} };
}

/** The chosen kind, and what has been typed for it or else its defaults. */
export function chosen({ kind, specs }: TypedTest, { kinds }: Choices): { form: KindChoice; spec: TypedSpec } {
  const form = (kinds.find(({ name }) => name === kind) ?? kinds[0]) as KindChoice;
  const defaults = Object.keys(form.fields).map((name) => [name, optionsOf(form, name)?.[0] ?? '']);
  return {
    form,
    spec: specs[kind] ?? { fields: Object.fromEntries(defaults), assertions: [form.assertion ?? []].flat() },
  };
}

export const optionsOf = ({ targets, fields }: KindChoice, name: string) =>
  name === 'target' ? targets : fields[name]?.options;

/** Every field on the screen, by its place in the test. */
export function formFields(test: TypedTest, choices: Choices): Record<string, string> {
  const { fields, assertions } = chosen(test, choices).spec;
  return Object.fromEntries([
    ['kind', test.kind],
    ...['key', 'name', 'spec.requires'].map((path) => [path, test.common[path] ?? '']),
    ...Object.entries(fields).map(([name, text]) => [`spec.${name}`, text]),
    ...assertions.flatMap((row, index) =>
      Object.entries(row)
        .filter(([part]) => part !== 'value' || choices.operators[row.op])
        .map(([part, text]) => [`spec.assertions[${index}].${part}`, text]),
    ),
  ]);
}
