import { createContext, type TargetedEvent } from 'preact';
import { useContext } from 'preact/hooks';
import { visible } from '../../../values/plain-text.ts';

/** The validator's messages for a field. */
export const Messages = createContext((_path: string): string[] => []);

interface FieldProps {
  path: string;
  label: string;
  /** The end of the label, which only a screen reader needs. */
  of?: string;
  description?: string;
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

export function Field({
  path,
  label,
  of,
  description,
  value = '',
  onInput,
  hint,
  options,
  rows,
  list,
  isFirst,
}: FieldProps) {
  const messages = useContext(Messages)(path);
  const id = `field-${path}`;
  const control = {
    ...{ id, value, name: path, title: description, 'data-first': isFirst, 'aria-invalid': messages.length > 0 },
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
      <label for={id}>
        {label}
        {of && <span class="silent"> of {of}</span>}
      </label>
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

/** Once the rows are drawn again. */
export const focusSoon = (id: string) => setTimeout(() => document.getElementById(id)?.focus());
