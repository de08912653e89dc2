/** What has been typed into Add test. */
import type { FormRows, RowField } from '../../../../kinds/definition.ts';
import type { Choices, KindChoice } from '../../authoring/api.ts';

export interface AssertionRow {
  path: string;
  op: string;
  value: string;
}

/** An item of a list, by its fields' names. One that is a single value has the name ''. */
export type Row = Record<string, string>;

export interface TypedSpec {
  fields: Record<string, string>;
  lists: Record<string, Row[]>;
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
  /** The YAML as the form gave it, before any edit. */
  carriedOver?: string;
}

export function blankTest({ kinds }: Choices): TypedTest {
  const { name } = (kinds.find(({ targets }) => targets.length > 0) ?? kinds[0]) as KindChoice;
  return { kind: name, common: {}, specs: {} };
}

/** The chosen kind, and what has been typed for it or else its defaults. */
export function chosen({ kind, specs }: TypedTest, { kinds }: Choices): { form: KindChoice; spec: TypedSpec } {
  const form = (kinds.find(({ name }) => name === kind) ?? kinds[0]) as KindChoice;
  const blank: TypedSpec = { fields: {}, lists: {}, assertions: [form.assertion ?? []].flat() };
  for (const [name, { rows }] of Object.entries(form.fields)) {
    if (rows) blank.lists[name] = rows.first?.map((variant) => ({ [rows.variants?.tag ?? '']: variant })) ?? [];
    else blank.fields[name] = optionsOf(form, name)?.[0] ?? '';
  }
  return { form, spec: specs[kind] ?? blank };
}

/** A field of a row, and where its text goes in the item. That depends on the choice, if it has `oneOf`. */
export type PlacedField = RowField & { place: string; text: string };

/** The fields that a row has, given its variant and its choices. What was typed for another variant is not sent. */
export function fieldsOfRow({ variants }: FormRows, row: Row): PlacedField[] {
  const placed = (variants?.fields[row[variants.tag] ?? ''] ?? []).map((field) => ({
    ...field,
    place: field.oneOf ? `${field.name}.${row[choiceOf(field)] ?? Object.keys(field.oneOf)[0]}` : field.name,
    text: row[field.name] ?? '',
  }));
  return placed.filter(({ goesWith }) => !goesWith || placed.some(({ place }) => place === goesWith));
}

export const choiceOf = ({ name }: RowField) => `${name}.by`;

function textsOfRow(at: string, form: FormRows, row: Row): string[][] {
  const tag = form.variants?.tag;
  if (!tag) return [[at, row[''] ?? '']];
  return [
    [`${at}.${tag}`, row[tag] ?? ''],
    ...fieldsOfRow(form, row).map(({ place, text }) => [`${at}.${place}`, text]),
  ];
}

export const optionsOf = ({ targets, fields }: KindChoice, name: string) =>
  name === 'target' ? targets : fields[name]?.options;

/** Every field of the form, by its place in the test. */
export function formFields(test: TypedTest, choices: Choices): Record<string, string> {
  const { form, spec } = chosen(test, choices);
  const { fields, lists, assertions } = spec;
  return Object.fromEntries([
    ['kind', test.kind],
    ...['key', 'name', 'spec.requires'].map((path) => [path, test.common[path] ?? '']),
    ...Object.entries(fields).map(([name, text]) => [`spec.${name}`, text]),
    ...Object.entries(form.fields).flatMap(([name, { rows }]) =>
      rows ? (lists[name] ?? []).flatMap((row, index) => textsOfRow(`spec.${name}[${index}]`, rows, row)) : [],
    ),
    ...assertions.flatMap((row, index) =>
      Object.entries(row)
        .filter(([part]) => part !== 'value' || choices.operators[row.op])
        .map(([part, text]) => [`spec.assertions[${index}].${part}`, text]),
    ),
  ]);
}
