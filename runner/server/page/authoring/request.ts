import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import type { Scope } from '../../../health/types.ts';
import type { FormProblem } from '../../authoring/api.ts';
import { call, scopeQuery } from '../api.ts';

export const authoringPath = (route: string, scope: Scope) => `authoring/${route}?${scopeQuery(scope)}`;

/** One request at a time. A trial or a model may take minutes, so it has no time limit, and ends when it is not wanted. */
export function useRequest(scope: Scope) {
  const [waitingFor, setWaitingFor] = useState<string>();
  const [problems, setProblems] = useState<FormProblem[]>([]);
  const current = useRef<AbortController | undefined>(undefined);
  const stop = () => {
    current.current?.abort();
    current.current = undefined;
    setWaitingFor(undefined);
  };
  useLayoutEffect(() => stop, []);

  /** With `onLateFailure` it is a write, which cannot be taken back. It is heard out even after the dialog has closed. */
  async function post<T>(
    route: string,
    body: object,
    onAnswer: (answer: T) => void,
    onLateFailure?: (message: string) => void,
  ): Promise<void> {
    if (current.current) return;
    current.current = new AbortController();
    const { signal } = current.current;
    setWaitingFor(route);
    setProblems([]);
    const init = { method: 'POST', body: JSON.stringify(body), signal: onLateFailure ? null : signal };
    try {
      const answer = await call<T>(authoringPath(route, scope), init);
      if (onLateFailure || !signal.aborted) onAnswer(answer);
    } catch (error) {
      const { message, cause } = error as Error;
      if (signal.aborted) onLateFailure?.(message);
      else setProblems((cause as { problems?: FormProblem[] } | undefined)?.problems ?? [{ path: '', message }]);
    }
    if (!signal.aborted) stop();
  }
  return { post, stop, waitingFor, problems, setProblems };
}
