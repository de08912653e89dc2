import { useCallback, useState } from 'preact/hooks';
import type { Scope } from '../../../health/types.ts';
import { plural, visible } from '../../../values/plain-text.ts';
import type { Written } from '../../authoring/api.ts';
import { linkTo } from '../location.ts';
import { AddTest } from './add-test.tsx';
import { Dialog } from './dialog.tsx';
import { WriteTests } from './write-tests.tsx';

const dialogs = [
  { title: 'Add test', Content: AddTest },
  { title: 'Write tests', Content: WriteTests },
];

type Outcome = Written | { failure: string };

/** Each requirement's buttons, the dialog that one has opened, and what that last wrote. */
export function useAuthoring(scope: Scope) {
  const [open, setOpen] = useState<(typeof dialogs)[number] & { requirement: string }>();
  const [written, setWritten] = useState<Written>();
  const [receipt, setReceipt] = useState<Outcome>();
  const actions = useCallback(
    (requirement: string) =>
      dialogs.map((dialog) => (
        <button
          type="button"
          key={dialog.title}
          aria-label={`${dialog.title} for ${visible(requirement)}`}
          onClick={() => {
            setReceipt(undefined);
            setOpen({ ...dialog, requirement });
          }}
        >
          {dialog.title}
        </button>
      )),
    [],
  );
  const close = () => setOpen(undefined);
  const onWritten = (result: Written) => {
    // By now another dialog may be open.
    if (!result.reviewId) setOpen((now) => (now === open ? undefined : now));
    setWritten(result);
    setReceipt(result);
  };
  const onLateFailure = (failure: string) => setReceipt({ failure });
  const dismiss = () => {
    setWritten(undefined);
    setReceipt(undefined);
  };
  return {
    actions,
    fresh: written?.keys,
    dialog: open && <Dialog {...open} {...{ scope, onWritten, onLateFailure }} onClose={close} />,
    notice: receipt && <Receipt scope={scope} of={receipt} onDismiss={dismiss} />,
  };
}

function Receipt({ scope, of, onDismiss }: { scope: Scope; of: Outcome; onDismiss(): void }) {
  const tone = 'failure' in of ? 'red' : of.notes.length > 0 ? 'amber' : 'grey';
  return (
    <div class={`notice receipt ${tone}`} role={tone === 'red' ? 'alert' : 'status'}>
      {'failure' in of ? <div>The write failed: {visible(of.failure)}</div> : <Wrote scope={scope} {...of} />}
      <button type="button" aria-label="Dismiss" onClick={onDismiss}>
        ×
      </button>
    </div>
  );
}

const Wrote = ({ scope, keys, files, runId, notes }: Written & { scope: Scope }) => (
  <div>
    {keys.length > 0
      ? `Wrote ${plural(keys.length, 'test')} to ${visible(files.join(', '))}. `
      : 'Nothing was written.'}
    {runId && <a href={linkTo(scope, runId)}>See the run</a>}
    {notes.map((note) => (
      <p key={note}>{visible(note)}</p>
    ))}
  </div>
);
