import type { Response } from 'playwright-core';
import { targetAt } from '../../environments/addresses.ts';
import { jsonIn, saysJson } from '../../environments/http/body.ts';
import { limits, mebibytes } from '../../runner/values/limits.ts';
import { listing } from './matches.ts';
import { matchesPath, namesOrigin } from './path-glob.ts';
import type { BrowserStepContext } from './step-context.ts';
import { FatalStepError, StepFailure } from './step-failure.ts';
import type { StepTimer } from './step-timer.ts';
import { inTime } from './time.ts';

/** A response that comes at the deadline still gets this long for its body. */
const LEAST_BODY_MS = 1000;

type Wanted = { path: string; method?: string; status?: number; as?: string };

export async function untilResponse(
  wanted: Wanted,
  timer: StepTimer,
  { context, run }: BrowserStepContext,
): Promise<void> {
  const { path, method, status, as } = wanted;
  const { responses, gateway, windows } = timer.session;
  const prefixOf = ({ origin }: URL) =>
    gateway.targets.map(({ url }) => new URL(url)).find((url) => url.origin === origin)?.pathname;
  const isAtPath = (response: Response) => {
    const url = new URL(response.url());
    return matchesPath(path, url, prefixOf(url));
  };
  // A third party's answer at the same path says nothing of the application.
  const goesByPath = (response: Response) =>
    !namesOrigin(path) && Boolean(targetAt(run.environment, new URL(response.url())));
  const matches = (response: Response) =>
    (status === undefined ? response.status() < 400 : response.status() === status) &&
    (method === undefined || response.request().method() === method.toUpperCase()) &&
    (namesOrigin(path) || goesByPath(response)) &&
    isAtPath(response);

  const found = await timer.waitFor(() => responses.all.find(matches));
  if (!found) {
    const nearestFirst = [...responses.all.filter(isAtPath), ...responses.all];
    const seen = [
      ...new Set(nearestFirst.map((response) => inWords(response, !goesByPath(response), path.includes('?')))),
    ];
    const others = seen.length > 0 ? `these came: ${listing(seen)}` : 'none came at all';
    throw new StepFailure(`there was no such response since the last action; ${others}`, {
      expected: `${method?.toUpperCase() ?? 'any method'} ${path} → ${status ?? 'a status below 400'}`,
      actual: seen,
    });
  }
  if (found.status() >= 400) {
    responses.expectErrors(matches);
    for (const { page, traffic } of found.request().isNavigationRequest() ? windows.all : []) {
      const load = traffic.pendingLoad(page.mainFrame()) ?? traffic.currentLoad(page.mainFrame());
      if (load?.url === found.url() && load.status === status) load.expected = true;
    }
  }
  if (as === undefined) return;
  context.captured[as] = {
    status: found.status(),
    // These leave out cookies.
    headers: found.headers(),
    ...(await contentOf(found, timer)),
    url: found.url(),
    method: found.request().method(),
  };
}

/** A query may hold a token that nobody has named, so it is shown only if it is compared. */
function inWords(response: Response, withOrigin: boolean, withQuery: boolean): string {
  const { origin, pathname, search } = new URL(response.url());
  return `${response.request().method()} ${withOrigin ? origin : ''}${pathname}${withQuery ? search : ''} → ${response.status()}`;
}

async function contentOf(response: Response, timer: StepTimer) {
  const status = response.status();
  const headers = response.headers();
  // The browser keeps no body for these.
  const isRedirect = status >= 300 && status < 400 && 'location' in headers;
  if (isRedirect || status === 204 || headers['content-length'] === '0' || response.request().method() === 'HEAD')
    return { body: '', text: '' };
  const reading = timer.cancellation.race(response.body().catch(() => null));
  const bytes = await inTime(Math.max(timer.remainingMs, LEAST_BODY_MS), reading);
  if (bytes === undefined)
    throw new StepFailure(`the response came, but its body did not end in ${timer.timeoutMs} ms`);
  if (bytes === null)
    throw new StepFailure(
      'the response came, but the browser has no body to capture: it broke off, or the page has moved on',
      { verdict: 'error' },
    );
  if (bytes.length > limits.responseBytes)
    throw new FatalStepError(`the response is past the limit of ${mebibytes(limits.responseBytes)}`);
  const text = new TextDecoder().decode(bytes);
  const json = saysJson({ status, headers, body: bytes }) ? jsonIn(text) : undefined;
  return { body: json === undefined ? text : json, text };
}
