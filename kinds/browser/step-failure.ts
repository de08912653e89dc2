import type { Secrets } from '../../environments/secrets.ts';
import { messageOf } from '../../runner/errors/target-error.ts';
import type { Fault } from '../kind.ts';

interface Details extends Partial<Omit<Fault, 'message'>> {
  /** More for the message. It is costly, so it is asked for only once the step has failed for good. */
  advice?: (secrets: Secrets) => Promise<string | undefined>;
}

/** A step did not succeed. It may be tried again, or be optional. Its role gives the default verdict. */
export class StepFailure extends Error {
  constructor(
    message: string,
    readonly details: Details = {},
  ) {
    super(message);
  }
}

/** A failure that neither waiting nor `optional` can mend: the page is broken, or the step is. */
export class FatalStepError extends StepFailure {
  constructor(message: string, details: StepFailure['details'] = {}) {
    super(message, { verdict: 'error', ...details });
  }
}

/** Text in a message. It is escaped as JSON, which redaction sees through, and is never cut. */
export const quote = (text: string) => JSON.stringify(text);

/** An error in one line. The rest of Playwright's has previews of elements, which are cut and may hold part of a secret. */
export const firstLineOf = (error: unknown) => messageOf(error).replace(/^\w+\.[\w$]+: (Error: )?|\n.*/gs, '');
