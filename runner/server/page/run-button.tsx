import { createContext } from 'preact';
import { useContext, useState } from 'preact/hooks';
import type { Scope, TestStatus } from '../../health/types.ts';
import { visible } from '../../values/plain-text.ts';
import { call, pollMs, scopeQuery } from './api.ts';

/** The ids of the runs under way, as one text, so that rows are drawn again only when a run begins or ends. */
export const RunsUnderWay = createContext('');

export function useRunRequest(scope: Scope, keys?: string[]) {
  const [asking, setAsking] = useState(false);
  const [answer, setAnswer] = useState<{ runId?: string; refusal?: string }>({});
  async function ask() {
    setAsking(true);
    setAnswer({});
    try {
      setAnswer(await call(`runs?${scopeQuery(scope)}`, { method: 'POST', body: JSON.stringify({ keys }) }));
      // Stay busy until the next overview, which will list the run.
      setTimeout(() => setAsking(false), 1.5 * pollMs);
    } catch (error) {
      setAnswer({ refusal: `The run was not started: ${visible((error as Error).message)}` });
      setAsking(false);
    }
  }
  return { ...answer, asking, ask };
}

export function RunButton({ scope, test: { key, name } }: { scope: Scope; test: TestStatus }) {
  const { asking, runId, refusal, ask } = useRunRequest(scope, [key]);
  const underWay = useContext(RunsUnderWay);
  const busy = asking || (runId !== undefined && underWay.includes(runId));
  const word = busy ? 'Running' : 'Run';
  return (
    <>
      <button
        type="button"
        class="action run"
        aria-label={`${word} ${visible(name)}`}
        aria-disabled={busy}
        onClick={busy ? undefined : ask}
      >
        {word}
      </button>
      {refusal && (
        <span class="note refusal" role="alert">
          {refusal}
        </span>
      )}
    </>
  );
}
