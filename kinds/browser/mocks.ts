import { distance } from 'fastest-levenshtein';
import type { Route } from 'playwright-core';
import { isOn, isSafeMethod } from '../../environments/addresses.ts';
import type { Target } from '../../environments/environment.ts';
import { plainBody } from '../../environments/http/encode.ts';
import type { Cancellation } from '../../runner/process/cancellation.ts';
import type { Fault } from '../kind.ts';
import type { Mock } from './mock-format.ts';
import { matchesPath, namesOrigin } from './path-glob.ts';

/** How long after the last step a mock may still be asked for. */
const LATE_REQUEST_MS = 1000;
/** A page that asks in a loop must not fill the memory. */
const MOST_KEPT = 1000;

export const isFailing = ({ abort, status = 200 }: Mock) => abort || status >= 400;

export function answerWith(mock: Mock, route: Route): Promise<void> {
  if (mock.abort) return route.abort('connectionfailed');
  const { body = '', type } = plainBody(mock) ?? {};
  return route.fulfill({ status: mock.status ?? 200, body, contentType: type });
}

const describe = ({ method, path }: Mock) => (method ? `${method.toUpperCase()} ${path}` : path);

/** The mocks of one spec, and which of them the pages have asked for. */
export class Mocks {
  /** Whether a POST is, for now, spared from the blocking of writes. */
  allowsPost = false;
  readonly #unasked: Set<Mock>;
  readonly #requests = new Map<string, URL>();

  constructor(
    readonly all: Mock[],
    /** The test's targets so far. */
    readonly targets: () => Target[],
    readonly blocksWrites = false,
  ) {
    this.#unasked = new Set(all);
  }

  /** The first mock that fits a request, which then counts as asked for. */
  take(method: string, url: URL): Mock | undefined {
    if (this.#requests.size < MOST_KEPT) this.#requests.set(`${method} ${url.href}`, url);
    const prefixes = this.targets().flatMap((target) => (isOn(target, url) ? new URL(target.url).pathname : []));
    const mock = this.all.find(
      ({ path, method: only = method }) =>
        only.toUpperCase() === method.toUpperCase() &&
        (namesOrigin(path) ? [''] : prefixes).some((prefix) => matchesPath(path, url, prefix)),
    );
    if (mock) this.#unasked.delete(mock);
    return mock ?? (this.blocks(method) ? { path: url.href, abort: true } : undefined);
  }

  blocks = (method: string) => this.blocksWrites && !isSafeMethod(method) && !(this.allowsPost && method === 'POST');

  /** A mock that nothing asked for means that the test did not see what it set out to. */
  async judge(fault: Fault | undefined, cancellation: Cancellation): Promise<Fault | undefined> {
    const until = performance.now() + LATE_REQUEST_MS;
    while (!fault && this.#unasked.size > 0 && performance.now() < until) await cancellation.sleep(20);
    if (this.#unasked.size === 0) return fault;
    const message = this.#describeUnasked();
    // A mistyped mock is a likely cause of a step's failure.
    return fault ? { ...fault, message: `${fault.message}; ${message}` } : { verdict: 'failed', message };
  }

  #describeUnasked(): string {
    const lines = [...this.#unasked].map((mock) => {
      const gap = (url: URL) => {
        const address = (namesOrigin(mock.path) ? url.origin : '') + url.pathname;
        // Relative to the length, or a short path would be near to everything.
        return distance(mock.path, address) / Math.max(mock.path.length, address.length);
      };
      const nearest = [...this.#requests].sort(([, a], [, b]) => gap(a) - gap(b)).slice(0, 3);
      const made =
        nearest.length > 0
          ? `the nearest requests: ${nearest.map(([line]) => line).join(', ')}`
          : 'no request was made';
      return `nothing asked for mock ${this.all.indexOf(mock) + 1}, ${describe(mock)} (${made})`;
    });
    return lines.join('; ');
  }
}

export const onlyBlockingWrites = () => new Mocks([], () => [], true);
