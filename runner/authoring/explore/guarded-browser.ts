import type { Target } from '../../../environments/environment.ts';
import { browserKind } from '../../../kinds/browser/definition.ts';
import type { Launcher } from '../../../kinds/browser/launch.ts';
import { perform } from '../../../kinds/browser/perform.ts';
import { openSession, type PageSession } from '../../../kinds/browser/session.ts';
import type { SignIns } from '../../../kinds/browser/sign-in.ts';
import type { BrowserStepContext } from '../../../kinds/browser/step-context.ts';
import { StepTimer } from '../../../kinds/browser/step-timer.ts';
import { type BrowserStep, definitionOf } from '../../../kinds/browser/steps.ts';
import type { RunContext } from '../../../kinds/kind.ts';
import { fillOwnStep } from '../../engine/substitute.ts';
import type { Guard } from './guard.ts';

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
  async open(): Promise<PageSession> {
    const session = await openSession(this.run, this.launcher, { acceptDownloads: false });
    await this.signIns.admit(session, this.target, false);
    await this.guard.watch(session);
    session.serverErrors.origins.add(new URL(this.target.url).origin);
    return session;
  }

  /** Runs steps, and returns the failure's message if one fails. */
  async perform(session: PageSession, steps: BrowserStep[]): Promise<string | undefined> {
    const { run, target, guard } = this;
    const fill = <Step extends object>(step: Step) => {
      guard.isActing ||= definitionOf(step as BrowserStep).role === 'action';
      return fillOwnStep(browserKind, step, () => '', run.environment.registry).steps[0] as Step;
    };
    const stepContext: BrowserStepContext = {
      ...{ run, session, cancellation: run.cancellation, consoleErrors: 'ignore' },
      context: { target, secrets: run.secrets, keepSecret: (value) => run.secrets.add(value), captured: {}, fill },
      enter: async () => {},
      keep: async () => {},
    };
    guard.isActing = false;
    const fault = await perform(steps, stepContext, 0);
    // The page's own line names it already, so a failure to open it needs no step.
    const [first] = stepContext.context.steps ?? [];
    return (fault && (first?.message ?? fault.message))
      ?.replaceAll(target.url, '')
      .replaceAll(new URL(target.url).origin, '');
  }

  /** The first 5xx that the target has given the page, which would fail a test. */
  async serverError(session: PageSession): Promise<string | undefined> {
    await new StepTimer(session, this.run.cancellation, 2000).waitForResponses();
    return session.serverErrors.take()[0]?.replace(new URL(this.target.url).origin, '').replace(/\?\S*/, '');
  }

  waitForIdle = (session: PageSession) => new StepTimer(session, this.run.cancellation, 2000).waitForIdle();
}
