import { createContext, type TargetedEvent } from 'preact';
import { useContext } from 'preact/hooks';
import { visible } from '../../../values/plain-text.ts';
import type { Choices } from '../../authoring/api.ts';
import { type AssertionRow, chosen, optionsOf, type TypedSpec, type TypedTest } from './draft.ts';

/** The validator's messages for a field. */
export const Messages = createContext((_path: string): string[] => []);

interface FieldProps {
  path: string;
  label: string;
  value?: string;
  onInput(value: string): void;
  hint?: string;
  /** Makes it a list to choose from. */
  options?: string[];
  /** Makes it a box of at least so many lines. */
  rows?: number;
  /** Values to suggest, as the id of a list. */
  list?: string;
  isFirst?: boolean;
}

export function Field({ path, label, value = '', onInput, hint, options, rows, list, isFirst }: FieldProps) {
  const messages = useContext(Messages)(path);
  const id = `field-${path}`;
  const control = {
    ...{ id, value, name: path, 'data-first': isFirst, 'aria-invalid': messages.length > 0 },
    'aria-describedby': messages.length > 0 ? `${id}-problems` : undefined,
    onInput: ({ currentTarget }: TargetedEvent<HTMLInputElement | HTMLSelectElement | HTMLTextAreaElement>) =>
      onInput(currentTarget.value),
  };
  const typed = {
    ...control,
    placeholder: hint,
    spellcheck: false,
    autocapitalize: 'off',
    autocomplete: 'off',
  } as const;
  return (
    <div class={`field ${rows ? 'wide' : options ? 'short' : ''}`}>
      <label for={id}>{label}</label>
      {options?.length ? (
        <select {...control}>
          {options.map((option) => (
            <option key={option}>{option}</option>
          ))}
        </select>
      ) : rows ? (
        <textarea {...typed} rows={Math.max(rows, (value || hint || '').split('\n').length)} />
      ) : (
        <input {...typed} list={list} />
      )}
      {messages.length > 0 && (
        <ul class="problems" id={`${id}-problems`}>
          {messages.map((message) => (
            <li key={message}>{visible(message)}</li>
          ))}
        </ul>
      )}
    </div>
  );
}

interface FieldsProps {
  draft: TypedTest;
  choices: Choices;
  onEdit(edit: Partial<TypedTest>): void;
}

export function TestFields({ draft, choices, onEdit }: FieldsProps) {
  const { kind, common, specs } = draft;
  const { form, spec } = chosen(draft, choices);
  const { fields, assertions } = spec;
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
      <div class="fields">
        {Object.entries(form.fields).map(([name, { label, syntax, hint }]) => (
          <Field
            key={name}
            {...{ path: `spec.${name}`, label, hint, value: fields[name], options: optionsOf(form, name) }}
            rows={syntax && (name === 'steps' ? 4 : 1)}
            onInput={(value) => editSpec({ fields: { ...fields, [name]: value } })}
          />
        ))}
      </div>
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
  /** Once the rows are drawn again. */
  const focus = (id: string) => setTimeout(() => document.getElementById(id)?.focus());
  const add = () => {
    onEdit([...rows, { path: '', op: 'equals', value: '' }]);
    focus(`field-spec.assertions[${rows.length}].path`);
  };
  const remove = (index: number) => {
    onEdit(rows.toSpliced(index, 1));
    focus('add-assertion');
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
