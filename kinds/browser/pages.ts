import { isDeepStrictEqual } from 'node:util';
import type { Target } from '../../environments/environment.ts';
import type { Cancellation } from '../../runner/process/cancellation.ts';
import type { RunContext } from '../kind.ts';
import type { PageEvidence } from './evidence.ts';
import type { Launcher } from './launch.ts';
import { openSession, type PageSession, type Viewport } from './session.ts';

const originOf = (target: Target) => new URL(target.url).origin;

/** Sign-ins on different origins can clash too: cookies ignore ports, and both may go through one identity provider. */
const clash = (one: Target, other: Target) =>
  one.name !== other.name &&
  (originOf(one) === originOf(other) || [one, other].every((target) => target.type === 'http' && target.signIn));

export interface Visitor {
  anonymous: boolean;
  cancellation: Cancellation;
}

/** The pages of one test. Targets share a page, as they would a person's browser, unless their sessions would mix. */
export class Pages {
  /** The one that was used last comes first. */
  all: PageSession[] = [];
  viewport: Viewport | undefined;
  /** Stands in for the current page's own evidence. */
  failedSignIn: PageEvidence | undefined;
  readonly #origins = new Set<string>();

  constructor(
    readonly run: RunContext,
    readonly launcher: Launcher,
  ) {}

  /** The page that a flow's step goes on with: its target's, or the last one if it names no target. */
  resume(target: Target, isNamed: boolean, visitor: Visitor): Promise<PageSession> {
    const fit = this.#fitFor(visitor);
    return this.#turnTo(pageOf(target, fit) ?? (isNamed ? roomFor(target, fit) : fit[0]), visitor);
  }

  /** The page to open a target in. */
  async choose(target: Target, visitor: Visitor): Promise<PageSession> {
    const fit = this.#fitFor(visitor);
    const signedIn = fit.find(({ signedInto }) => signedInto.has(target.name));
    const chosen = await this.#turnTo(signedIn ?? pageOf(target, fit) ?? roomFor(target, fit), visitor);
    this.#origins.add(originOf(target));
    for (const { serverErrors } of this.all) for (const origin of this.#origins) serverErrors.origins.add(origin);
    return chosen;
  }

  async close(): Promise<void> {
    await Promise.all(this.all.splice(0).map((session) => session.close()));
  }

  #fitFor = ({ anonymous }: Visitor) => this.all.filter(({ signedInto }) => !anonymous || signedInto.size === 0);

  async #turnTo(known: PageSession | undefined, { anonymous, cancellation }: Visitor): Promise<PageSession> {
    const { viewport } = this;
    const session = known ?? (await openSession(this.run, this.launcher, viewport));
    if (!known && cancellation.reason) {
      await session.close();
      throw cancellation.reason;
    }
    this.all = [session, ...this.all.filter((other) => other !== session)];
    if (viewport && !isDeepStrictEqual(viewport, session.page.viewportSize()))
      await session.page.setViewportSize(viewport);
    await session.gateway.reconsider(anonymous);
    return session;
  }
}

const pageOf = (target: Target, sessions: PageSession[]) =>
  sessions.find(({ gateway }) => gateway.targets.some(({ name }) => name === target.name));

const roomFor = (target: Target, sessions: PageSession[]) =>
  sessions.find(({ gateway }) => !gateway.targets.some((other) => clash(target, other)));
