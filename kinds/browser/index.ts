import { TargetError } from '../../runner/errors/target-error.ts';
import type { HttpTarget } from '../http/target.ts';
import type { Kind, Observation, OpenKind, RunContext, StepContext } from '../kind.ts';
import type { BrowserSpec } from './definition.ts';
import { emulationOf } from './emulation.ts';
import { gatherEvidence } from './evidence.ts';
import { findBrowser, NO_BROWSER } from './executable.ts';
import { holdOpen } from './headed.ts';
import { Launcher } from './launch.ts';
import { Mocks, onlyBlockingWrites } from './mocks.ts';
import { Pages } from './pages.ts';
import { perform } from './perform.ts';
import { mayMatch } from './responses.ts';
import { registerSecretVariants } from './secret-variants.ts';
import type { PageSession } from './session.ts';
import { SignInFailure, SignIns } from './sign-in.ts';
import type { BrowserStepContext } from './step-context.ts';
import { mayPaste } from './steps.ts';
import { inTime, millisecondsSince } from './time.ts';
import { recorderOf } from './trace/recorder.ts';
import { PagePool } from './warm/pool.ts';

/** How long a page is watched after its last step, when its console bears on the verdict. */
const LATE_ERRORS_MS = 300;

export const open: OpenKind<BrowserSpec> = (run) => {
  const executable = findBrowser(run.environment.variables, run.headed);
  if (executable) return new BrowserKind(run, () => new Launcher(executable, run.environment.variables, run.headed));
  return { unavailable: NO_BROWSER, observe: () => Promise.reject(new TargetError('outage', NO_BROWSER)) };
};

const titleIfAble = ({ page }: PageSession) => inTime(500, page.title()).catch(() => undefined);

class BrowserKind implements Kind<BrowserSpec> {
  readonly #signIns: SignIns;
  readonly #pool: PagePool;
  readonly #launchers = new Set<Launcher>();

  constructor(
    readonly run: RunContext,
    readonly newLauncher: () => Launcher,
  ) {
    const launcher = this.#launch();
    this.#signIns = new SignIns(run, launcher);
    this.#pool = new PagePool(run, launcher);
  }

  async observe(spec: BrowserSpec, context: StepContext): Promise<Observation> {
    const pages = this.#pagesOf(context);
    context.cancellation.listen(() => pages.spoil());
    const observation = await this.#observeOnce(spec, context, pages);
    // A crash of the whole browser is seldom the doing of this test.
    if (!observation.fault || !pages.all[0]?.chromium.ended.reason || !context.repeatable) return observation;
    await pages.close();
    return this.#observeOnce(spec, context, pages);
  }

  async explain(context: StepContext) {
    const pages = this.#pagesOf(context);
    pages.spoil();
    const { all, failedSignIn } = pages;
    const evidence = failedSignIn ?? (all[0] && (await gatherEvidence(all[0], context.secrets)));
    if (evidence?.png) await context.attach('failure', evidence.png);
    return evidence?.page;
  }

  hold = (context: StepContext) => holdOpen(this.#pagesOf(context).all, this.run.cancellation);

  async close(): Promise<void> {
    await Promise.all([...this.#launchers].map((launcher) => launcher.close()));
  }

  #launch(): Launcher {
    const launcher = this.newLauncher();
    this.#launchers.add(launcher);
    return launcher;
  }

  #pagesOf = (context: StepContext) =>
    context.shared(
      'browser',
      () => new Pages(this.#needsOwnBrowser(context) ? new PagePool(this.run, this.#launch()) : this.#pool),
      (pages) => this.#release(pages),
    );

  /** All of a browser's contexts have one clipboard. With windows on a screen it is the desktop's, in any browser. */
  #needsOwnBrowser = ({ specs }: StepContext) =>
    !this.run.headed && (specs as BrowserSpec[]).some(({ steps }) => steps.some(mayPaste));

  async #release(pages: Pages): Promise<void> {
    if (pages.pool === this.#pool) return pages.close();
    pages.spoil();
    await pages.close();
    await pages.pool.launcher.close();
    this.#launchers.delete(pages.pool.launcher);
  }

  async #observeOnce(spec: BrowserSpec, context: StepContext, pages: Pages): Promise<Observation> {
    const { consoleErrors = 'record', failedRequests = 'fail', anonymous = false } = spec;
    const { cancellation } = context;
    const targets = () => [context.target, ...pages.all.flatMap(({ gateway }) => gateway.targets)];
    const mocks =
      spec.mocks?.length || spec.blockWrites ? new Mocks(spec.mocks ?? [], targets, spec.blockWrites) : undefined;
    const isAwaited = (url: URL) =>
      spec.steps.some((step) => step.action === 'expectResponse' && mayMatch(step.path, url));
    const request = { anonymous, cancellation, mocks, isAwaited, emulation: emulationOf(spec) };
    const serverErrors = () => pages.all.flatMap((page) => page.serverErrors.take());
    pages.viewport = spec.viewport ?? pages.viewport;
    const screenshots: unknown[] = [];
    const recorder = this.run.trace ? recorderOf(context) : undefined;
    const browser: BrowserStepContext = {
      run: this.run,
      session: await pages.resume(context.target, spec.target !== undefined, request),
      context,
      cancellation,
      stepTimeoutMs: spec.stepTimeoutMs ?? (context.target as HttpTarget).stepTimeoutMs,
      afterStep:
        recorder &&
        (async (result) => {
          const recordedAt = performance.now();
          await recorder.addStep(result, browser.session);
          // The time that pictures take is not the application's.
          startedAt += performance.now() - recordedAt;
        }),
      consoleErrors,
      allSessions: () => pages.all,
      serverErrors: failedRequests === 'fail' ? serverErrors : undefined,
      allowPost: (allowsPost) => mocks && Object.assign(mocks, { allowsPost }),
      enter: async (target) => {
        const enteredAt = performance.now();
        try {
          browser.session = await pages.choose(target, request);
          recorder?.watch(browser.session);
          await cancellation.race(this.#signIns.admit(browser.session, target, anonymous, context.attempt));
        } catch (error) {
          if (error instanceof SignInFailure) pages.failedSignIn = error.evidence;
          throw error;
        } finally {
          startedAt += performance.now() - enteredAt;
        }
      },
      keep: async (name, png) => void screenshots.push({ name, ...(await context.attach(name, png)) }),
    };
    recorder?.watch(browser.session);
    let startedAt = performance.now();
    const judgesConsole =
      consoleErrors === 'fail' || spec.assertions?.some(({ path }) => path.includes('consoleErrors'));
    let fault = await perform(spec.steps, browser, judgesConsole ? LATE_ERRORS_MS : undefined);
    // The step may be polled, and pass in the end. An optional action that broke off may have left a key down.
    if (fault || context.steps?.some(({ verdict }) => verdict !== 'passed')) pages.spoil();
    if (mocks) {
      fault = await mocks.judge(fault, cancellation);
      await pages.endMocks(spec.blockWrites ? onlyBlockingWrites() : undefined);
    }
    const { session } = browser;
    context.call = `${context.target.name} ${session.url}`;
    // A flow's next step is not to answer for these.
    serverErrors();
    const errors = pages.all.flatMap(({ log, responses }) => log.takeErrors(responses.all));
    const subject = {
      url: session.url,
      title: fault ? await titleIfAble(session) : session.title,
      steps: context.steps,
      captured: { ...context.captured },
      screenshots,
      consoleErrors: consoleErrors === 'ignore' ? [] : errors,
      durationMs: millisecondsSince(startedAt),
    };
    registerSecretVariants([subject, fault], context.secrets);
    return { subject, fault };
  }
}
