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

/** Each requirement's buttons, the dialog that one has opened, and what that last wrote. */
export function useAuthoring(scope: Scope) {
  const [open, setOpen] = useState<(typeof dialogs)[number] & { requirement: string }>();
  const [written, setWritten] = useState<Written>();
  const actions = useCallback(
    (requirement: string) =>
      dialogs.map((dialog) => (
        <button
          type="button"
          key={dialog.title}
          aria-label={`${dialog.title} for ${visible(requirement)}`}
          onClick={() => setOpen({ ...dialog, requirement })}
        >
          {dialog.title}
        </button>
      )),
    [],
  );
  const close = () => setOpen(undefined);
  const onWritten = (result: Written) => {
    close();
    setWritten(result);
  };
  return {
    actions,
    fresh: written?.keys,
    dialog: open && <Dialog {...open} scope={scope} onClose={close} onWritten={onWritten} />,
    notice: written && !open && <Receipt scope={scope} written={written} onDismiss={() => setWritten(undefined)} />,
  };
}

function Receipt({ scope, written, onDismiss }: { scope: Scope; written: Written; onDismiss(): void }) {
  const { keys, files, runId, notes } = written;
  return (
    <div class={`notice receipt ${notes.length > 0 ? 'amber' : 'grey'}`} role="status">
      <div>
        {keys.length > 0
          ? `Wrote ${plural(keys.length, 'test')} to ${visible(files.join(', '))}. `
          : 'Nothing was written.'}
        {runId && <a href={linkTo(scope, runId)}>See the run</a>}
        {notes.map((note) => (
          <p key={note}>{visible(note)}</p>
        ))}
      </div>
      <button type="button" aria-label="Dismiss" onClick={onDismiss}>
        ×
      </button>
    </div>
  );
}
