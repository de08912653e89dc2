import { useContext } from 'preact/hooks';
import type { FormRows } from '../../../../kinds/definition.ts';
import { choiceOf, fieldsOfRow, type PlacedField, type Row } from './draft.ts';
import { Field, focusSoon, Messages } from './field.tsx';

interface RowsProps {
  path: string;
  label: string;
  form: FormRows;
  rows: Row[];
  onEdit(rows: Row[]): void;
}

/** A list, such as steps or parameters, with a row of fields for each item. */
export function Rows({ path, label, form, rows, onEdit }: RowsProps) {
  const { noun, variants, first } = form;
  const focusRow = (index: number) => focusSoon(`field-${path}[${index}]${variants ? `.${variants.tag}` : ''}`);
  const add = () => {
    onEdit([...rows, variants ? { [variants.tag]: first?.at(-1) ?? Object.keys(variants.fields)[0] ?? '' } : {}]);
    focusRow(rows.length);
  };
  const moveUp = (index: number) => {
    onEdit(rows.toSpliced(index - 1, 2, ...rows.slice(index - 1, index + 1).reverse()));
    if (index > 1) focusSoon(`up-${path}[${index - 1}]`);
    else focusRow(0);
  };
  const remove = (index: number) => {
    onEdit(rows.toSpliced(index, 1));
    focusSoon(`add-${path}`);
  };
  return (
    <fieldset class="item-rows">
      <legend>
        {label} {!variants && <small>Each is JSON, or else text.</small>}
      </legend>
      {rows.map((row, index) => {
        const [at, title] = [`${path}[${index}]`, `${noun} ${index + 1}`];
        const edit = (change: Row) => onEdit(rows.with(index, { ...row, ...change }));
        return (
          <div class="item-row" key={index}>
            <small aria-hidden="true">{index + 1}</small>
            <div class="fields">
              {variants ? (
                <Variant {...{ at, title, form, variants, row, edit }} />
              ) : (
                <Field path={at} label="value" of={title} value={row['']} onInput={(text) => edit({ '': text })} />
              )}
            </div>
            <div class="item-buttons">
              {variants && (
                <button
                  type="button"
                  aria-label={`More fields of ${title}`}
                  aria-expanded={Boolean(row[expanded])}
                  onClick={() => edit({ [expanded]: row[expanded] ? '' : 'yes' })}
                >
                  {row[expanded] ? 'Less' : 'More'}
                </button>
              )}
              <button
                type="button"
                id={`up-${at}`}
                aria-label={`Move ${title} up`}
                disabled={index === 0}
                onClick={() => moveUp(index)}
              >
                ↑
              </button>
              <button type="button" aria-label={`Remove ${title}`} onClick={() => remove(index)}>
                ×
              </button>
            </div>
          </div>
        );
      })}
      <button type="button" id={`add-${path}`} onClick={add}>
        Another {noun}
      </button>
    </fieldset>
  );
}

/** Kept in the row, so that it moves with it. No field has such a name. */
const expanded = ' expanded';

interface VariantProps extends Required<Pick<FormRows, 'variants'>> {
  at: string;
  title: string;
  form: FormRows;
  row: Row;
  edit(change: Row): void;
}

function Variant({ at, title, form, variants: { tag, fields }, row, edit }: VariantProps) {
  const messagesAt = useContext(Messages);
  const control = (name: string, place: string, label: string) => ({
    ...{ path: `${at}.${place}`, label, of: title, value: row[name] },
    onInput: (text: string) => edit({ [name]: text }),
  });
  const pathOf = ({ place }: PlacedField) => `${at}.${place}`;
  // Nothing that is sent is out of sight, and a field does not vanish while it is being emptied.
  const isShown = (field: PlacedField) =>
    field.isUsual ||
    row[expanded] ||
    field.text ||
    messagesAt(pathOf(field)).length > 0 ||
    document.activeElement?.id === `field-${pathOf(field)}`;
  const inputsOf = (field: PlacedField) => {
    const { name, place, oneOf, options } = field;
    const way = place.slice(name.length + 1);
    const description = oneOf?.[way] ?? field.description;
    return [
      oneOf && (
        <Field
          key={choiceOf(field)}
          {...control(choiceOf(field), choiceOf(field), `${name} by`)}
          value={way}
          options={Object.keys(oneOf)}
        />
      ),
      <Field
        key={name}
        {...control(name, place, place.replace('.', ' '))}
        description={description}
        hint={description}
        options={options && ['', ...options]}
      />,
    ];
  };
  const shown = fieldsOfRow(form, row).filter(isShown);
  return (
    <>
      <Field {...control(tag, tag, tag)} options={Object.keys(fields)} />
      {[...shown.filter(({ isUsual }) => isUsual), ...shown.filter(({ isUsual }) => !isUsual)].flatMap(inputsOf)}
    </>
  );
}
