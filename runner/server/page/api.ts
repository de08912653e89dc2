import { useEffect, useRef, useState } from 'preact/hooks';
import type { Scope } from '../../health/types.ts';
import { parseDocument } from '../../values/json.ts';
import type { Overview } from '../api.ts';

export const pollMs = 1000;
/** An older overview is shown as out of date, whether requests failed, hung or were never sent. */
const maxOverviewAgeMs = 6000;

export const scopeQuery = ({ project, environment }: Scope) => new URLSearchParams({ project, environment }).toString();
export const evidenceUrl = (sha256: string) => `api/evidence/${sha256}`;

/** Calls the API. A thrown error has a message that can be shown, and the response body as its cause. */
export async function call<T>(path: string, init: RequestInit = {}, timeoutMs = 30_000): Promise<T> {
  const response = await fetch(`api/${path}`, {
    cache: 'no-store',
    signal: AbortSignal.timeout(timeoutMs),
    ...init,
  }).catch(() => {
    throw new Error('the server does not answer');
  });
  // The session has ended, and the same address now gives the sign-in page.
  if (response.status === 401) location.reload();
  const body = await response
    .text()
    .then((text) => parseDocument(text))
    .catch(() => undefined);
  if (response.ok && body !== undefined) return body as T;
  throw new Error(
    (body as { error?: string } | undefined)?.error ?? `the server answered ${response.status} with no data`,
    { cause: body },
  );
}

export interface Loaded<T> {
  data?: T;
  error?: string;
}

/** Loads a path, retrying on failure, and reloads when `version` changes. Keeps the old data while reloading. */
export function useLoaded<T>(path: string, version?: unknown): Loaded<T> {
  const [loaded, setLoaded] = useState<Loaded<T> & { path?: string; turn: number }>({ turn: 0 });
  const turns = useRef(0);
  useEffect(() => {
    let wanted = true;
    const turn = ++turns.current;
    // Accept a response unless a later request's has arrived: while versions change fast, none may be the latest.
    const settle = (answer: Loaded<T>) =>
      setLoaded((last) =>
        last.turn > turn ? last : { path, turn, data: last.path === path ? last.data : undefined, ...answer },
      );
    const load = () =>
      call<T>(path).then(
        (data) => settle({ data }),
        ({ message }: Error) => {
          settle({ error: message });
          setTimeout(() => wanted && load(), 3 * pollMs);
        },
      );
    load();
    return () => {
      wanted = false;
    };
  }, [path, version]);
  return loaded.path === path ? loaded : {};
}

/** Keeps the overview current. `error` says why it is not, and `now` is the server's clock. */
export function useOverview(): Loaded<Overview> & { now: number } {
  const [state, setState] = useState<Loaded<Overview> & { receivedAt: number }>({ receivedAt: Date.now() });
  useEffect(() => {
    const poll = async () => {
      await call<Overview>('overview', {}, maxOverviewAgeMs).then(
        (data) => setState({ data, receivedAt: Date.now() }),
        ({ message }: Error) => setState((last) => ({ ...last, error: message })),
      );
      setTimeout(poll, pollMs);
    };
    poll();
    // Re-render on return: after sleep or in a throttled tab, the data is out of date before any request fails.
    document.addEventListener('visibilitychange', () => setState((last) => ({ ...last })));
  }, []);
  const { data, error, receivedAt } = state;
  const silence = Date.now() - receivedAt;
  return {
    data,
    error: error ?? (silence > maxOverviewAgeMs ? 'the server has not been heard from' : undefined),
    now: data ? Date.parse(data.now) + silence : Date.now(),
  };
}
