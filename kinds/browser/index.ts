import type { Cancellation } from '../../environments/cancellation.ts';
import { Mishap } from '../../environments/mishap.ts';
import type { Specs } from '../../manifest-schema/types.ts';
import type { Kind, Observation, OpenKind, RunContext, StepContext } from '../kind.ts';
import { gatherEvidence, type PageEvidence } from './evidence.ts';
import { findBrowser } from './executable.ts';
import { Launcher } from './launch.ts';
import { perform } from './perform.ts';
import { openSession, type Session } from './session.ts';
import { SignInFailure, SignIns } from './sign-in.ts';
import type { Stage } from './stage.ts';
import { inTime, millisecondsSince } from './time.ts';

type Spec = Specs['browser'];

const NO_BROWSER = 'no browser was found: install Chromium, or name one in VERDICT_BROWSER';
/** How long a page is watched after its last step, when its console bears on the verdict. */
const LATE_ERRORS_MS = 300;

export const open: OpenKind<Spec> = (run) => {
  const executable = findBrowser(run.environment.variables);
  if (executable) return new BrowserKind(run, new Launcher(executable, run.environment.variables));
  return { unavailable: NO_BROWSER, observe: () => Promise.reject(new Mishap('outage', NO_BROWSER)) };
};

/** What the browser steps of one test share. */
interface Tab {
  session?: Session;
  /** Stands in for the session's own evidence. */
  failedSignIn?: PageEvidence;
}

const tabOf = (context: StepContext) =>
  context.shared<Tab>(
    'browser',
    () => ({}),
    (tab) => tab.session?.close(),
  );

const titleIfAble = ({ page }: Session) => inTime(500, page.title()).catch(() => undefined);

class BrowserKind implements Kind<Spec> {
  readonly #signIns: SignIns;

  constructor(
    readonly run: RunContext,
    readonly launcher: Launcher,
  ) {
    this.#signIns = new SignIns(run, launcher);
  }

  async observe(spec: Spec, context: StepContext): Promise<Observation> {
    const tab = tabOf(context);
    const observation = await this.#observeOnce(spec, context, tab);
    // A crash of the whole browser is seldom the doing of this test.
    if (!observation.fault || !tab.session?.chromium.ended.reason || !context.repeatable) return observation;
    await tab.session.close();
    tab.session = undefined;
    return this.#observeOnce(spec, context, tab);
  }

  async explain(context: StepContext) {
    const { session, failedSignIn } = tabOf(context);
    const evidence = failedSignIn ?? (session && (await gatherEvidence(session, context.secrets)));
    if (evidence?.png) await context.attach('failure', evidence.png);
    return evidence?.page;
  }

  close = () => this.launcher.close();

  async #observeOnce(spec: Spec, context: StepContext, tab: Tab): Promise<Observation> {
    const { consoleErrors = 'record', anonymous = false } = spec;
    const { cancellation } = context;
    const session = await this.#sessionFor(spec, cancellation, tab);
    const screenshots: unknown[] = [];
    let startedAt = performance.now();
    const stage: Stage = {
      run: this.run,
      session,
      context,
      cancellation,
      consoleErrors,
      enter: async (target) => {
        const enteredAt = performance.now();
        try {
          await cancellation.race(this.#signIns.admit(session, target, anonymous));
        } catch (error) {
          if (error instanceof SignInFailure) tab.failedSignIn = error.evidence;
          throw error;
        } finally {
          startedAt += performance.now() - enteredAt;
        }
      },
      keep: async (name, png) => void screenshots.push({ name, ...(await context.attach(name, png)) }),
    };
    const judgesConsole =
      consoleErrors === 'fail' || spec.assertions?.some(({ path }) => path.includes('consoleErrors'));
    const fault = await perform(spec.steps, stage, judgesConsole ? LATE_ERRORS_MS : undefined);
    context.call = `${context.target.name} ${session.url}`;
    const errors = session.journal.errors.splice(0);
    const subject = {
      url: session.url,
      title: fault ? await titleIfAble(session) : session.title,
      steps: context.steps,
      captured: { ...context.captured },
      screenshots,
      consoleErrors: consoleErrors === 'ignore' ? [] : errors,
      durationMs: millisecondsSince(startedAt),
    };
    return { subject, fault };
  }

  /** The test's page, or a new one where an anonymous step follows steps that were signed in. */
  async #sessionFor({ viewport, anonymous = false }: Spec, cancellation: Cancellation, tab: Tab): Promise<Session> {
    const { session } = tab;
    if (session && !(anonymous && session.signedInto.size > 0)) {
      if (viewport) await session.page.setViewportSize(viewport);
      await session.gateway.reconsider(anonymous);
      return session;
    }
    await session?.close();
    const opened = await openSession(this.run, this.launcher, viewport);
    if (cancellation.reason) {
      await opened.close();
      throw cancellation.reason;
    }
    tab.session = opened;
    return opened;
  }
}
