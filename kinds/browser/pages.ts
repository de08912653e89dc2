import { isDeepStrictEqual } from 'node:util';
import type { Target } from '../../environments/environment.ts';
import type { Cancellation } from '../../runner/process/cancellation.ts';
import { contextOptionsFor, type Emulation, refuseChange } from './emulation.ts';
import type { PageEvidence } from './evidence.ts';
import type { Mocks } from './mocks.ts';
import type { PageSession, Viewport } from './session.ts';
import { inTime } from './time.ts';
import type { PagePool } from './warm/pool.ts';

/** A page that hangs must not hold up its test's result. */
const END_MOCKS_MS = 2000;

const originOf = (target: Target) => new URL(target.url).origin;

/** Sign-ins on different origins can clash too: cookies ignore ports, and both may go through one identity provider. */
const wouldMixSessions = (one: Target, other: Target) =>
  one.name !== other.name &&
  (originOf(one) === originOf(other) ||
    [one, other].every((target) => target.type === 'http' && (target.signIn ?? target.auth?.type === 'login')));

export interface PageRequest {
  anonymous: boolean;
  cancellation: Cancellation;
  /** What the step itself says. A new page also takes what earlier steps have said. */
  emulation: Emulation;
  mocks?: Mocks;
  /** Whether a step looks at the response from a URL, which must then be the server's own. */
  isAwaited(url: URL): boolean;
}

/** The pages of one test. Targets share a page, as they would a person's browser, unless their sessions would mix. */
export class Pages {
  /** The one that was used last comes first. */
  all: PageSession[] = [];
  viewport: Viewport | undefined;
  /** The evidence of a failed sign-in, reported in place of the current page's. */
  failedSignIn: PageEvidence | undefined;
  readonly #origins = new Set<string>();
  readonly #openedWith = new WeakMap<PageSession, Emulation>();
  #emulation: Emulation = {};
  #areSpoiled = false;

  constructor(readonly pool: PagePool) {}

  /** The page that a flow's step continues in: its target's, or the last one used if it names no target. */
  resume(target: Target, isNamed: boolean, request: PageRequest): Promise<PageSession> {
    const usable = this.#usableBy(request);
    return this.#switchTo(pageOf(target, usable) ?? (isNamed ? compatiblePage(target, usable) : usable[0]), request);
  }

  async choose(target: Target, request: PageRequest): Promise<PageSession> {
    const usable = this.#usableBy(request);
    const signedIn = usable.find(({ signedInto }) => signedInto.has(target.name));
    const chosen = await this.#switchTo(
      signedIn ?? pageOf(target, usable) ?? compatiblePage(target, usable),
      request,
      target,
    );
    this.#origins.add(originOf(target));
    for (const { serverErrors } of this.all) for (const origin of this.#origins) serverErrors.origins.add(origin);
    return chosen;
  }

  /** A page that has crashed has no mocks left to end. `lasting` ones hold until the next step, or until the page closes. */
  async endMocks(lasting?: Mocks): Promise<void> {
    const ending = Promise.allSettled(this.all.map(({ gateway }) => gateway.setMocks(lasting)));
    if (!(await inTime(END_MOCKS_MS, ending)) || lasting) this.spoil();
  }

  /** Once a step has not passed, the pages may be in any state, so no other test gets them. */
  spoil(): void {
    this.#areSpoiled = true;
  }

  async close(): Promise<void> {
    await Promise.all(
      this.all.splice(0).map((session) => (this.#areSpoiled ? session.close() : this.pool.giveBack(session))),
    );
  }

  #usableBy = ({ anonymous }: PageRequest) => this.all.filter(({ signedInto }) => !anonymous || signedInto.size === 0);

  async #switchTo(known: PageSession | undefined, request: PageRequest, opening?: Target): Promise<PageSession> {
    const { anonymous, cancellation, emulation, mocks } = request;
    const { viewport } = this;
    if (known) refuseChange(this.#openedWith.get(known) ?? {}, emulation);
    this.#emulation = { ...this.#emulation, ...emulation };
    const session = known ?? (await this.#open());
    if (!known && cancellation.reason) {
      await session.close();
      throw cancellation.reason;
    }
    this.all = [session, ...this.all.filter((other) => other !== session)];
    if (viewport && !isDeepStrictEqual(viewport, session.page.viewportSize()))
      await session.page.setViewportSize(viewport);
    await session.gateway.setAnonymous(anonymous);
    await session.gateway.setMocks(mocks);
    const warm = this.pool.warmPageOf(session);
    for (const target of opening ? [opening] : session.gateway.targets)
      await warm?.visitAs(`${anonymous ? 'anonymous' : 'known'} at ${target.name}`, originOf(target));
    await warm?.forget(request.isAwaited);
    return session;
  }

  async #open(): Promise<PageSession> {
    const options = await contextOptionsFor(this.#emulation);
    const session = await this.pool.take({ ...options, viewport: this.viewport ?? options.viewport });
    this.#openedWith.set(session, this.#emulation);
    return session;
  }
}

const pageOf = (target: Target, sessions: PageSession[]) =>
  sessions.find(({ gateway }) => gateway.targets.some(({ name }) => name === target.name));

const compatiblePage = (target: Target, sessions: PageSession[]) =>
  sessions.find(({ gateway }) => !gateway.targets.some((other) => wouldMixSessions(target, other)));
