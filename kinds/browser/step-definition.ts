import {
  Constant,
  Flag,
  Milliseconds,
  Name,
  ObjectOf,
  Optional,
  type Static,
  type TProperties,
} from '../../manifest-schema/formats/parts.ts';
import type { Findings } from '../../manifest-schema/problems.ts';
import type { PathSegments } from '../../manifest-schema/types.ts';
import type { Address, SentValue } from '../definition.ts';
import type { Word } from './describe.ts';
import type { Element } from './element-format.ts';
import type { BrowserStepContext } from './step-context.ts';
import type { StepTimer } from './step-timer.ts';

export interface StepDefinition<Step> {
  /**
   * A `navigation` loads a page, and an `action` changes the one that is there. An `assertion` that does not hold is
   * `failed`; any other step's failure is an `error`. A `read` captures a value. An `aside` has no bearing on the page.
   */
  role: 'navigation' | 'action' | 'wait' | 'assertion' | 'read' | 'aside';
  /** Throws a `StepFailure` if it does not succeed in time. */
  perform(step: Step, timer: StepTimer, context: BrowserStepContext): Promise<unknown>;
  /** The words after its action in results and messages. `element` is its element in words, and the default. */
  describe?(step: Step, element: string | undefined): Word[];
  /** Reports what the schema cannot say. */
  check?(step: Step, findings: Findings): void;
  /** Default: 5000. */
  timeoutMs?: number;
  /** Where it goes, if it names a place. */
  address?(step: Step): Omit<Address, 'at'>;
  /** What it types or asks for, which may be a credential. */
  sends?(step: Step): SentValue | undefined;
  /** The files of the manifest that it names. */
  files?(step: Step): { at: PathSegments; name: string }[];
  /** It leaves the page for good, so an error page must have been expected by then. */
  leavesPage?: boolean;
  /** The error status that it expects of a response to the last action. */
  expectedError?(step: Step): number | undefined;
  /** An action that cannot change data. */
  onlyLooks?: boolean;
  /** Whether it could paste from the clipboard. Its placeholders are not filled yet. */
  mayPaste?(step: Step): boolean;
  /** Whether a review may give it another element. */
  mayChangeElement?(step: Step, to: Element | undefined): boolean;
  /** Its fields, for a model. Without this a model is not told of it. */
  usage?: string;
}

export const capturedName = Name('The name under captured.', { pattern: '^[A-Za-z_][\\w-]*$' });

const anyStep = {
  timeoutMs: Optional(Milliseconds('How long this step may take: 5000, or 30000 for open.')),
  optional: Optional(Flag('A failure is recorded and the test goes on.')),
  frame: Optional(Name('A selector of the iframe that holds the element.')),
  allowPost: Optional(Flag('During this step, blockWrites lets a POST through.')),
};

export function defineStep<const A extends string, P extends TProperties>(
  definition: { action: A; fields: P } & StepDefinition<NoInfer<Static<ReturnType<typeof ObjectOf<P>>>>>,
) {
  const { action, fields } = definition;
  return {
    ...(definition as StepDefinition<never>),
    action,
    fields,
    schema: ObjectOf({ action: Constant(action), ...fields, ...anyStep }),
  };
}
