import { useEffect, useRef, useState } from 'preact/hooks';
import { isRed } from '../../../manifest-schema/summary.ts';
import type { Silence } from '../../health/alert.ts';
import { covers, coverText } from '../../health/audience.ts';
import type { ProjectStatus, Scope, TestStatus } from '../../health/types.ts';
import { Empty, Panel } from '../../reports/components/layout.tsx';
import { visible } from '../../values/plain-text.ts';
import { call, scopeQuery } from './api.ts';
import { localText, TimeSpan } from './time.tsx';

const durations = { '1h': '1 hour', '2h': '2 hours', '8h': '8 hours', '1d': '1 day', '3d': '3 days', '7d': '1 week' };
const mostSuggested = 200;

function useChange() {
  const [{ busy, refusal }, setState] = useState<{ busy?: boolean; refusal?: string }>({});
  async function send(path: string, init: RequestInit, onDone?: () => void) {
    if (busy) return;
    setState({ busy: true });
    try {
      await call(path, init);
      setState({});
      onDone?.();
    } catch (error) {
      setState({ refusal: visible((error as Error).message) });
    }
  }
  const notice = refusal && (
    <p class="notice red" role="alert">
      {refusal}
    </p>
  );
  return { busy, send, notice };
}

export function Silences({ status }: { status: ProjectStatus }) {
  const [isAdding, setAdding] = useState(false);
  return (
    <Panel title="Silences">
      {status.silences.length === 0 && !isAdding && <Empty>No test is silenced.</Empty>}
      <ol class="entries">
        {status.silences.map((silence) => (
          <SilenceEntry key={silence.id} silence={silence} />
        ))}
      </ol>
      {isAdding ? (
        <SilenceForm status={status} onDone={() => setAdding(false)} />
      ) : (
        <button type="button" class="more" onClick={() => setAdding(true)}>
          Silence tests
        </button>
      )}
    </Panel>
  );
}

function SilenceEntry({ silence }: { silence: Silence }) {
  const { busy, send, notice } = useChange();
  const { id, reason, until } = silence;
  const what = visible(coverText(silence));
  return (
    <li class="silence">
      <div class="what">
        {what}
        <small>{visible(reason)}</small>
        <small>
          Ends in <TimeSpan time={until} />, on {localText(until)}
        </small>
        {notice}
      </div>
      <button
        type="button"
        aria-label={`Lift the silence of ${what}`}
        aria-disabled={busy}
        onClick={() => send(`silences/${id}`, { method: 'DELETE' })}
      >
        Lift
      </button>
    </li>
  );
}

function SilenceForm({ status, onDone }: { status: ProjectStatus; onDone: () => void }) {
  const { busy, send, notice } = useChange();
  const failing = status.tests.filter(({ verdict }) => isRed(verdict));
  const [by, setBy] = useState<'keys' | 'requirements'>('keys');
  const form = useRef<HTMLFormElement>(null);
  useEffect(() => form.current?.querySelector('input')?.focus(), []);
  const suggested = by === 'keys' ? failing.map(({ key }) => key) : status.requirements.map(({ id }) => id);
  const submit = (scope: Scope, fields: FormData) => {
    const body = { [by]: [String(fields.get('which')).trim()], for: fields.get('for'), reason: fields.get('reason') };
    send(`silences?${scopeQuery(scope)}`, { method: 'POST', body: JSON.stringify(body) }, onDone);
  };
  return (
    <form
      class="silence-form"
      ref={form}
      onSubmit={(event) => {
        event.preventDefault();
        submit(status, new FormData(event.currentTarget));
      }}
    >
      <label>
        Choose by
        <select onChange={(event) => setBy(event.currentTarget.value as typeof by)}>
          <option value="keys">Key</option>
          <option value="requirements">Requirement</option>
        </select>
      </label>
      <label>
        {by === 'keys' ? 'Key, or a glob such as orders.*' : 'Requirement'}
        <input type="text" name="which" list="silence-suggestions" autocomplete="off" required />
      </label>
      <datalist id="silence-suggestions">
        {suggested.slice(0, mostSuggested).map((value) => (
          <option key={value} value={value} />
        ))}
      </datalist>
      <label>
        For
        <select name="for">
          {Object.entries(durations).map(([value, label]) => (
            <option key={value} value={value}>
              {label}
            </option>
          ))}
        </select>
      </label>
      <label>
        Reason
        <input type="text" name="reason" autocomplete="off" required />
      </label>
      {notice}
      <small>Only messages are held back. Health and the gate do not change.</small>
      <div>
        <button type="submit" class="primary" aria-disabled={busy}>
          Silence
        </button>{' '}
        <button type="button" onClick={onDone}>
          Cancel
        </button>
      </div>
    </form>
  );
}

/** What a test's row says of the silence that covers it for longest. */
export function silenceNote(silences: Silence[], test: TestStatus): string | undefined {
  const [silence] = silences.filter((one) => covers(one, test)).sort((a, b) => (a.until < b.until ? 1 : -1));
  return silence && `Silenced until ${localText(silence.until)}: ${visible(silence.reason)}`;
}
