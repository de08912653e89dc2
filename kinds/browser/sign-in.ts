import type { Target } from '../../environments/environment.ts';
import { targetLookup } from '../../environments/target-values.ts';
import { fill, spelling, withFilters } from '../../manifest-schema/fill.ts';
import { TargetError } from '../../runner/errors/target-error.ts';
import { type HttpTarget, httpTarget } from '../http/target.ts';
import type { RunContext } from '../kind.ts';
import { onlyVisible } from './elements.ts';
import { gatherEvidence, type PageEvidence } from './evidence.ts';
import type { Launcher } from './launch.ts';
import { perform } from './perform.ts';
import { openSession, type PageSession } from './session.ts';
import { SignInRequests } from './sign-in-requests.ts';
import type { BrowserStepContext } from './step-context.ts';
import { failureToStart } from './step-timer.ts';
import { type BrowserStep, definitionOf, passwordsTypedBy } from './steps.ts';
import { credentialsIn, restoreCookies, restoreState, type StoredState, saveState } from './stored-state.ts';
import { inTime } from './time.ts';

const SAVE_MS = 10_000;

export class SignInFailure extends TargetError {
  /** The sign-in's own page, which explains more than the blank one of a test that needed it. */
  evidence: PageEvidence | undefined;
}

/** A page that cannot tell is taken to ask. */
const asksForPassword = async ({ page }: PageSession) =>
  (await inTime(1000, onlyVisible(page.locator('input[type=password]')).count()).catch(() => undefined)) !== 0;

async function outageOf(session: PageSession, requests: SignInRequests) {
  const blank = await inTime(1000, failureToStart(session)).catch(() => undefined);
  return requests.outage(await asksForPassword(session), blank?.message);
}

/** Fills `${TARGET.KEY}` outside a test. What a filter makes of a secret is a secret too. */
export const valuesOfTargets = ({ environment, secrets }: RunContext) =>
  withFilters(
    (placeholder) => spelling(targetLookup(placeholder, environment)),
    (output, { input }) => secrets.occursIn(spelling(input)) && secrets.add(spelling(output)),
  );

/** Each target's sign-in, performed when it is first needed and then handed to every page that needs it. */
export class SignIns {
  /** By target, with the attempt of the test that asked for it. */
  readonly #latest = new Map<string, { state: Promise<StoredState>; attempt: number }>();

  constructor(
    readonly run: RunContext,
    readonly launcher: Launcher,
  ) {}

  /** Readies a page to open a target: with its headers, and unless anonymous with its auth and its sign-in. */
  async admit(session: PageSession, target: Target, anonymous: boolean, attempt = 1): Promise<void> {
    await session.gateway.admit(target, anonymous);
    if (anonymous || target.type !== 'http' || session.signedInto.has(target.name)) return;
    const cookies = await this.run.http.loginCookies(target);
    if (cookies) await restoreCookies(session.page, cookies);
    if (target.signIn) await restoreState(session.page, await this.#stateOf(target, attempt));
    if (cookies || target.signIn) session.signedInto.add(target.name);
  }

  /** After an outage, the first test to reach a further attempt signs in again, for all. */
  async #stateOf(target: HttpTarget, attempt: number): Promise<StoredState> {
    const latest = this.#latest.get(target.name) ?? { state: this.#signIn(target, this.#stepsOf(target)), attempt };
    this.#latest.set(target.name, latest);
    return latest.state.catch((error) => {
      if (this.#latest.get(target.name) === latest) {
        const isOutage = error instanceof TargetError && error.type === 'outage';
        if (!isOutage || attempt <= latest.attempt) throw error;
        this.#latest.delete(target.name);
      }
      return this.#stateOf(target, attempt);
    });
  }

  /** A routine's steps may read the values of targets. */
  #stepsOf(target: HttpTarget): BrowserStep[] {
    const { environment, routines, secrets } = this.run;
    const lookup = valuesOfTargets(this.run);
    const steps = fill(httpTarget.signInSteps?.(target, routines, environment), (from) =>
      spelling(lookup(from)),
    ) as BrowserStep[];
    for (const password of passwordsTypedBy(steps)) secrets.add(password);
    return steps;
  }

  async #signIn(target: Target, steps: BrowserStep[], isLastTry = false): Promise<StoredState> {
    const { run } = this;
    const session = await openSession(run, this.launcher);
    const requests = new SignInRequests(session.page, run.secrets);
    const browser: BrowserStepContext = {
      run,
      session,
      context: {
        target,
        secrets: run.secrets,
        keepSecret: (value) => run.secrets.add(value),
        captured: {},
        fill: (step) => step,
      },
      stepTimeoutMs: (target as HttpTarget).stepTimeoutMs,
      cancellation: run.cancellation,
      consoleErrors: 'ignore',
      isSignIn: true,
      onTyping: () => requests.noteTyping(),
      enter: (opened) => session.gateway.admit(opened, false),
      keep: async () => {},
    };
    try {
      const cookies = await run.http.loginCookies(target);
      if (cookies) await restoreCookies(session.page, cookies);
      const fault = await perform(steps, browser, 0);
      if (session.chromium.ended.reason && !isLastTry) return await this.#signIn(target, steps, true);
      const state = await inTime(fault ? 1000 : SAVE_MS, saveState(session.page)).catch(() => undefined);
      for (const value of state ? credentialsIn(state) : []) run.secrets.add(value);
      // Only a check at the end shows that a sign-in worked in spite of a failed request.
      const last = steps.at(-1) as BrowserStep;
      const isProven = ['assertion', 'wait'].includes(definitionOf(last).role) && !last.optional;
      if (state && !fault && (isProven || !requests.lostCredentials)) return state;
      const outage = fault?.blame === 'credentials' ? undefined : await outageOf(session, requests);
      const where = fault?.message ?? (state ? 'its end' : 'its end: the page does not respond');
      const cause = outage && !where.includes(outage) ? `; ${outage}` : '';
      const failure = new SignInFailure(
        outage || fault?.blame === 'environment' ? 'outage' : 'login',
        `signing in to ${target.name} failed at ${where}${cause}`,
      );
      failure.evidence = await gatherEvidence(session, run.secrets);
      throw failure;
    } finally {
      await session.close();
    }
  }
}
