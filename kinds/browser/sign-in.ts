import type { Target } from '../../environments/environment.ts';
import { Mishap } from '../../environments/mishap.ts';
import type { BrowserStep } from '../../manifest-schema/types.ts';
import type { RunContext } from '../kind.ts';
import { gatherEvidence, type PageEvidence } from './evidence.ts';
import type { Launcher } from './launch.ts';
import { perform } from './perform.ts';
import { openSession, type Session } from './session.ts';
import type { Stage } from './stage.ts';
import { credentialsIn, restoreState, type StoredState, saveState } from './stored-state.ts';
import { inTime } from './time.ts';

const SAVE_MS = 10_000;

export class SignInFailure extends Mishap {
  /** The sign-in's own page, which explains more than the blank one of a test that needed it. */
  evidence: PageEvidence | undefined;
}

/** Each target's sign-in, performed when it is first needed and then handed to every page that needs it. */
export class SignIns {
  readonly #states = new Map<string, Promise<StoredState>>();

  constructor(
    readonly run: RunContext,
    readonly launcher: Launcher,
  ) {}

  /** Readies a page to open a target: with its headers, and unless anonymous with its auth and its sign-in. */
  async admit(session: Session, target: Target, anonymous: boolean): Promise<void> {
    await session.gateway.admit(target, anonymous);
    if (anonymous || !target.signIn || session.signedInto.has(target.name)) return;
    const state = this.#states.get(target.name) ?? this.#signIn(target, target.signIn);
    this.#states.set(target.name, state);
    await restoreState(session.page, await state);
    session.signedInto.add(target.name);
  }

  async #signIn(target: Target, steps: BrowserStep[], isLastTry = false): Promise<StoredState> {
    const { run } = this;
    const session = await openSession(run, this.launcher);
    const stage: Stage = {
      run,
      session,
      context: { target, secrets: run.secrets, captured: {}, expand: (step) => step },
      cancellation: run.cancellation,
      consoleErrors: 'ignore',
      isSignIn: true,
      enter: (opened) => session.gateway.admit(opened, false),
      keep: async () => {},
    };
    try {
      const fault = await perform(steps, stage, 0);
      if (session.chromium.ended.reason && !isLastTry) return await this.#signIn(target, steps, true);
      const state = await inTime(fault ? 1000 : SAVE_MS, saveState(session.page)).catch(() => undefined);
      for (const value of state ? credentialsIn(state) : []) run.secrets.add(value);
      if (state && !fault) return state;
      const failure = new SignInFailure(
        fault?.blame === 'environment' ? 'outage' : 'login',
        `signing in to ${target.name} failed at ${fault?.message ?? 'its end: the page does not respond'}`,
      );
      failure.evidence = await gatherEvidence(session, run.secrets);
      throw failure;
    } finally {
      await session.close();
    }
  }
}
