import type { ComponentChildren } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import type { Scope } from '../../../health/types.ts';
import { Empty } from '../../../reports/components/layout.tsx';
import { visible } from '../../../values/plain-text.ts';
import type { Choices, Written } from '../../authoring/api.ts';
import { useLoaded } from '../api.ts';
import { authoringPath } from './request.ts';

/** What each of the dialogs works with. */
export interface Task {
  scope: Scope;
  requirement: string;
  choices: Choices;
  onWritten(written: Written): void;
  /** A write failed after the dialog had been closed. */
  onLateFailure(message: string): void;
  onClose(): void;
}

interface DialogProps extends Omit<Task, 'choices'> {
  title: string;
  Content: (task: Task) => ComponentChildren;
}

export function Dialog({ title, Content, ...task }: DialogProps) {
  const { scope, requirement, onClose } = task;
  const dialog = useRef<HTMLDialogElement>(null);
  const close = () => dialog.current?.close();
  const { data: choices, error } = useLoaded<Choices>(
    `${authoringPath('choices', scope)}&${new URLSearchParams({ requirement })}`,
  );
  useLayoutEffect(() => dialog.current?.showModal(), []);
  useLayoutEffect(() => dialog.current?.querySelector<HTMLElement>('[data-first]')?.focus(), [choices]);
  return (
    <dialog ref={dialog} class="card" aria-labelledby="dialog-title" onClose={onClose}>
      <header>
        <h2 id="dialog-title">
          {title} <small>{visible(requirement)}</small>
        </h2>
        <button type="button" onClick={close}>
          Close
        </button>
      </header>
      {choices ? (
        <Content {...task} choices={choices} onClose={close} />
      ) : (
        <Empty>{error ? `Tests cannot be written now: ${visible(error)}` : 'Loading…'}</Empty>
      )}
    </dialog>
  );
}

export const Notes = ({ of, tone }: { of: string[]; tone: 'red' | 'amber' }) =>
  of.length > 0 && (
    <ul class={`notice ${tone}`} role={tone === 'red' ? 'alert' : 'status'} tabIndex={-1}>
      {of.map((note) => (
        <li key={note}>{visible(note)}</li>
      ))}
    </ul>
  );
