import { useEffect, useRef, useState } from 'preact/hooks';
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
  useEffect(() => stop, []);

  async function post<T>(route: string, body: object, onAnswer: (answer: T) => void): Promise<void> {
    if (current.current) return;
    current.current = new AbortController();
    const { signal } = current.current;
    setWaitingFor(route);
    setProblems([]);
    const settle = await call<T>(authoringPath(route, scope), {
      method: 'POST',
      body: JSON.stringify(body),
      signal,
    }).then(
      (answer) => () => onAnswer(answer),
      ({ message, cause }: Error) =>
        () =>
          setProblems((cause as { problems?: FormProblem[] } | undefined)?.problems ?? [{ path: '', message }]),
    );
    if (signal.aborted) return;
    stop();
    settle();
  }
  return { post, stop, waitingFor, problems, setProblems };
}
