import type { Choices } from '../../authoring/api.ts';
import { Notes } from './dialog.tsx';
import { type AssertionRow, chosen, optionsOf, type TypedSpec, type TypedTest } from './draft.ts';
import { Field, focusSoon } from './field.tsx';
import { Rows } from './item-rows.tsx';

interface FieldsProps {
  draft: TypedTest;
  choices: Choices;
  onEdit(edit: Partial<TypedTest>): void;
}

export function TestFields({ draft, choices, onEdit }: FieldsProps) {
  const { kind, common, specs } = draft;
  const { form, spec } = chosen(draft, choices);
  const { fields, lists, assertions } = spec;
  const editSpec = (edit: Partial<TypedSpec>) => onEdit({ specs: { ...specs, [kind]: { ...spec, ...edit } } });
  const shared = (path: string) => ({
    path,
    value: common[path],
    onInput: (value: string) => onEdit({ common: { ...common, [path]: value } }),
  });
  return (
    <>
      <div class="fields">
        <Field {...shared('key')} label="Key" hint="orders.list" isFirst />
        <Field {...shared('name')} label="Name" hint="What holds when it passes" />
        <Field
          path="kind"
          label="Kind"
          value={kind}
          options={choices.kinds.map(({ name }) => name)}
          onInput={(to) => onEdit({ kind: to })}
        />
      </div>
      {'target' in form.fields && form.targets.length === 0 && (
        <Notes tone="amber" of={['This environment has no target for this kind, so the test will not run here.']} />
      )}
      <div class="fields">
        {Object.entries(form.fields)
          .filter(([, { rows }]) => !rows)
          .map(([name, { label, syntax, hint }]) => (
            <Field
              key={name}
              {...{ path: `spec.${name}`, label, hint, value: fields[name], options: optionsOf(form, name) }}
              rows={syntax && (name === 'steps' ? 4 : 1)}
              onInput={(value) => editSpec({ fields: { ...fields, [name]: value } })}
            />
          ))}
      </div>
      {Object.entries(form.fields).map(
        ([name, { label, rows }]) =>
          rows && (
            <Rows
              key={`${kind} ${name}`}
              {...{ path: `spec.${name}`, label, form: rows, rows: lists[name] ?? [] }}
              onEdit={(list) => editSpec({ lists: { ...lists, [name]: list } })}
            />
          ),
      )}
      <Assertions
        subject={form.subject}
        operators={choices.operators}
        rows={assertions}
        onEdit={(rows) => editSpec({ assertions: rows })}
      />
      <div class="fields">
        <Field {...shared('spec.requires')} label="Required labels" hint="writes, if it changes data" />
      </div>
    </>
  );
}

interface AssertionsProps extends Pick<Choices, 'operators'> {
  subject: string[];
  rows: AssertionRow[];
  onEdit(rows: AssertionRow[]): void;
}

function Assertions({ subject, operators, rows, onEdit }: AssertionsProps) {
  const add = () => {
    onEdit([...rows, { path: '', op: 'equals', value: '' }]);
    focusSoon(`field-spec.assertions[${rows.length}].path`);
  };
  const remove = (index: number) => {
    onEdit(rows.toSpliced(index, 1));
    focusSoon('add-assertion');
  };
  return (
    <fieldset class="assertions">
      <legend>
        Assertions{' '}
        <small>
          A value is JSON, or else text: <code>200</code> is not <code>"200"</code>.
        </small>
      </legend>
      <datalist id="subject-fields">
        {subject.map((name) => (
          <option key={name} value={name} />
        ))}
      </datalist>
      {rows.map((row, index) => {
        const part = (name: keyof AssertionRow, label: string) => ({
          path: `spec.assertions[${index}].${name}`,
          label: `${label} of assertion ${index + 1}`,
          value: row[name],
          onInput: (value: string) => onEdit(rows.with(index, { ...row, [name]: value })),
        });
        return (
          <div class="fields" key={index}>
            <Field {...part('path', 'Path')} hint="path" list="subject-fields" />
            <Field {...part('op', 'Operator')} options={Object.keys(operators)} />
            {operators[row.op] ? <Field {...part('value', 'Value')} hint="value" /> : <div class="field" />}
            <button type="button" aria-label={`Remove assertion ${index + 1}`} onClick={() => remove(index)}>
              ×
            </button>
          </div>
        );
      })}
      <button type="button" id="add-assertion" onClick={add}>
        Another assertion
      </button>
    </fieldset>
  );
}
