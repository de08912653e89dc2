import type { HttpRequest } from '../../environments/http/client.ts';
import type { Secrets } from '../../environments/secrets.ts';
import type { Blame, Fault } from '../../kinds/kind.ts';
import type { Evidence, Failure, StepResult, Verdict } from '../../manifest-schema/types.ts';
import type { Judgement } from '../assertions/judge.ts';

/** How one step went. It holds real values, and so never leaves the engine. */
export interface StepOutcome {
  verdict: Verdict;
  durationMs: number;
  judgements: Judgement[];
  subject?: Record<string, unknown>;
  /** What decided the verdict, when that was not an assertion. */
  fault?: Fault;
  blame?: Blame;
  interrupted?: boolean;
  call?: string;
  /** How the call ended, for people. */
  ending?: string;
  request?: unknown;
  http?: HttpRequest;
  /** A browser test's own steps. */
  steps?: StepResult[];
  page?: Failure['page'];
}

export interface Outcome {
  /** One for each step; a flow's own assertions come last, as one more. */
  steps: StepOutcome[];
  /** The index of the step that gives the verdict. */
  decisive: number;
  durationMs: number;
  evidence: Evidence[];
  secrets: Secrets;
}

export const decisiveStep = ({ steps, decisive }: Outcome) => steps[decisive] as StepOutcome;
