import type { Target } from '../../environments/environment.ts';
import type { StepResult } from '../../manifest-schema/types.ts';
import type { Cancellation } from '../../runner/process/cancellation.ts';
import type { RunContext, StepContext } from '../kind.ts';
import type { PageSession } from './session.ts';

/** What a list of steps is performed with, be it a test's or a sign-in's. */
export interface BrowserStepContext {
  run: RunContext;
  /** The page that steps work on. Entering a target may turn to another. */
  session: PageSession;
  /** Every page of the test, where it can have several. */
  allSessions?(): PageSession[];
  context: Pick<StepContext, 'target' | 'secrets' | 'keepSecret' | 'captured' | 'call' | 'steps' | 'fill'> &
    Partial<Pick<StepContext, 'file'>>;
  /** The spec's, or else the target's. */
  stepTimeoutMs?: number;
  cancellation: Cancellation;
  consoleErrors: 'record' | 'fail' | 'ignore';
  /** Hands over the 5xx answers that have come, in any page of the test. Without it they fail nothing. */
  serverErrors?(): string[];
  /** What a sign-in types into a password field is a secret; what a test types there is often a wrong one. */
  isSignIn?: boolean;
  /** Called as a value is about to be typed into a field. */
  onTyping?(): void;
  /** Called before each step, with whether it may send a POST where writes are blocked. */
  allowPost?(isAllowed: boolean): unknown;
  /** Readies the page for a target that is about to be opened. Its time is not the step's. */
  enter(target: Target): Promise<void>;
  /** Called as each step ends, whatever its verdict. Its time is not the step's. */
  afterStep?(result: StepResult): Promise<void>;
  keep(name: string, png: Uint8Array): Promise<void>;
}
