import type { HttpRequest } from '../../environments/http/client.ts';
import type { Secrets } from '../../environments/secrets.ts';
import type { Blame, Fault, StepContext } from '../../kinds/kind.ts';
import type { Evidence, Failure, StepResult, Verdict } from '../../manifest-schema/types.ts';
import type { Judgement } from '../assertions/judge.ts';
import { messageOf, TargetError } from '../errors/target-error.ts';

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
  /** It failed before its request could have reached the target. */
  wasNotSent?: boolean;
  /** The path of an empty list, if the call succeeded and the step failed only because it had no item to capture. */
  emptyList?: string;
  call?: string;
  target?: string;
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
  /** What writes the evidence that is kept only of a failure. */
  onFailure?: Parameters<StepContext['attachOnFailure']>[0][];
  secrets: Secrets;
}

export const decisiveStep = ({ steps, decisive }: Outcome) => steps[decisive] as StepOutcome;

/** The run was stopped by its deadline or a signal. */
export class Interrupted extends Error {}

export const blames: Record<TargetError['type'], Blame | undefined> = {
  network: 'environment',
  outage: 'environment',
  login: 'credentials',
  refusal: undefined,
};

/** The outcome of a step that threw. */
export function errorOutcome(error: unknown, durationMs = 0): StepOutcome {
  const { type, code } = error instanceof TargetError ? error : ({} as Partial<TargetError>);
  const message =
    `${messageOf(error)}${type === 'refusal' && code !== undefined ? ` (${code})` : ''}` || 'an error with no message';
  return {
    verdict: 'error',
    durationMs,
    judgements: [],
    fault: { verdict: 'error', message, code: code ? String(code) : undefined },
    blame: type && blames[type],
    wasNotSent:
      type === 'login' || /^(ECONNREFUSED|ENOTFOUND|EAI_AGAIN|E(HOST|NET)UNREACH)$/.test(String(code)) || undefined,
    interrupted: error instanceof Interrupted || undefined,
  };
}

/** The outcome of a test that never started. */
export const stoppedBy = (error: unknown, secrets: Secrets): Outcome => ({
  ...{ steps: [errorOutcome(error)], decisive: 0 },
  ...{ durationMs: 0, evidence: [], secrets },
});
