import type { Target } from '../../../environments/environment.ts';
import { browserKind } from '../../../kinds/browser/definition.ts';
import type { Launcher } from '../../../kinds/browser/launch.ts';
import { perform } from '../../../kinds/browser/perform.ts';
import { openSession, type PageSession } from '../../../kinds/browser/session.ts';
import { type SignIns, valuesOfTargets } from '../../../kinds/browser/sign-in.ts';
import type { BrowserStepContext } from '../../../kinds/browser/step-context.ts';
import { StepTimer } from '../../../kinds/browser/step-timer.ts';
import { type BrowserStep, definitionOf } from '../../../kinds/browser/steps.ts';
import type { RunContext } from '../../../kinds/kind.ts';
import { fillOwnStep } from '../../engine/substitute.ts';
import { literal } from '../safety/text.ts';
import { Drawing } from './drawing.ts';
import type { Guard } from './guard.ts';

const LOAD_MS = 60_000;
/** The time for a note's step, on a page that has drawn itself. A broken one has nothing more to come. */
const gateMs = { sound: 15_000, broken: 1500 };

/** How a control run breaks a page: its scripts and data requests fail, or the server answers with an empty page. */
export type Breakage = 'scripts' | 'empty';

/** The steps that lead to a page, in legs: an `open`, the steps of a note, or a check that they worked. The page draws itself after each. */
export type Opening = BrowserStep[][];

/** A note's steps may hold placeholders. The text of any other step is a page's own, and must stay text. */
export const asWritten = (steps: BrowserStep[]) => steps.map((step) => (step.allowPost ? step : literal(step)));

/** A click or typing of the explorer's own choice, and not of a note. */
export const isOwnAction = (step: BrowserStep) => definitionOf(step).role === 'action' && !step.allowPost;

type Manner = Pick<BrowserStepContext, 'stepTimeoutMs' | 'isSignIn'>;

export type Tab = { session: PageSession; drawing: Drawing };

/** Pages that are signed in, and can change nothing. Steps are performed by the browser kind, as in a test. */
export class GuardedBrowser {
  constructor(
    readonly run: RunContext,
    readonly target: Target,
    readonly guard: Guard,
    readonly launcher: Launcher,
    readonly signIns: SignIns,
  ) {}

  /** Signing in has to send a write, so it happens before the guard is attached. */
  async open(breakage?: Breakage): Promise<Tab> {
    const session = await openSession(this.run, this.launcher, { acceptDownloads: false });
    await this.signIns.admit(session, this.target, false);
    this.guard.reset();
    await this.guard.watch(session);
    if (breakage) await breakPages(session, breakage);
    session.serverErrors.origins.add(new URL(this.target.url).origin);
    return { session, drawing: await Drawing.of(session, this.guard.habits.endless, breakage !== undefined) };
  }

  async inTab<T>(breakage: Breakage | undefined, work: (tab: Tab) => Promise<T>): Promise<T> {
    const tab = await this.open(breakage);
    return work(tab).finally(() => tab.session.close());
  }

  /** Opens a page and waits until it has drawn itself. Returns the failure's message if it cannot be opened. */
  async load({ session, drawing }: Tab, opening: Opening, manner?: Manner): Promise<string | undefined> {
    const stepTimeoutMs = gateMs[drawing.isBroken ? 'broken' : 'sound'];
    for (const leg of opening) {
      const steps = leg.map((step) => (step.action === 'open' ? { ...step, timeoutMs: LOAD_MS } : step));
      const fault = await this.perform(session, steps, { stepTimeoutMs, ...manner });
      if (fault) return fault;
      await drawing.finished();
    }
    return undefined;
  }

  /** Runs steps, and returns the failure's message if one fails. */
  async perform(session: PageSession, steps: BrowserStep[], manner?: Manner): Promise<string | undefined> {
    const { run, target, guard } = this;
    const fill = <Step extends object>(step: Step) => {
      guard.isActing ||= isOwnAction(step as BrowserStep);
      return fillOwnStep(browserKind, step, valuesOfTargets(run), run.environment.registry).steps[0] as Step;
    };
    const stepContext: BrowserStepContext = {
      ...{ run, session, ...manner, cancellation: run.cancellation, consoleErrors: 'ignore' },
      context: { target, secrets: run.secrets, keepSecret: (value) => run.secrets.add(value), captured: {}, fill },
      allowPost: (isAllowed) => guard.allowPost(session, isAllowed),
      enter: async () => {},
      keep: async () => {},
    };
    const fault = await perform(asWritten(steps), stepContext, 0).finally(() => guard.allowPost(session, false));
    // The page's own line names it already, so a failure to open it needs no step.
    const [first] = stepContext.context.steps ?? [];
    return (fault && (first?.verdict === fault.verdict ? (first.message ?? fault.message) : fault.message))
      ?.replaceAll(target.url, '')
      .replaceAll(new URL(target.url).origin, '');
  }

  /** The first 5xx that the target has given the page, which would fail a test. */
  async serverError(session: PageSession): Promise<string | undefined> {
    await new StepTimer(session, this.run.cancellation, 2000).waitForResponses();
    return session.serverErrors.take()[0]?.replace(new URL(this.target.url).origin, '').replace(/\?\S*/, '');
  }
}

async function breakPages({ context }: PageSession, breakage: Breakage): Promise<void> {
  await context.routeWebSocket(/./, (socket) => socket.close());
  await context.route(/^https?:/, (route, request) => {
    const answer =
      breakage === 'empty' && request.isNavigationRequest()
        ? route.fulfill({ contentType: 'text/html', body: '<!doctype html>' })
        : /^(script|xhr|fetch|eventsource)$/.test(request.resourceType())
          ? route.abort()
          : route.fallback();
    return answer.catch(() => {});
  });
}
