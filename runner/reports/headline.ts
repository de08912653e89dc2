import { isRed } from '../../manifest-schema/summary.ts';
import type { Results, TestResult } from '../../manifest-schema/types.ts';
import { decide, exit } from '../health/exit-code.ts';
import type { RunSummary } from '../health/types.ts';

export type Tone = 'green' | 'red' | 'amber' | 'grey';

export interface RunHeadline {
  tone: Tone;
  word: string;
  code: number;
  why: string;
  /** Set when the verdicts alone would mislead or leave something out, so that a report must give the reason. */
  needsSaying: boolean;
}

/** How a run is headlined. It follows the exit code, so that no report is greener than the gate. */
export function headlineOf(document: Results): RunHeadline {
  const { code, why } = decide(document);
  const tone = toneOf(code);
  const word = { green: 'Green', red: 'Red', amber: code === exit.incomplete ? 'Incomplete' : 'Not green' }[tone];
  return { tone, word, code, why, needsSaying: tone !== 'green' && tone !== document.health };
}

/** The same for a run that a store holds, which knows whether it crashed. */
export const recordedStanding = (document: Results, recorded?: RunSummary): RunHeadline => ({
  ...headlineOf(document),
  ...(recorded?.crashed && { word: 'Crashed' }),
});

export const toneOf = (code: number) => (code === exit.green ? 'green' : code === exit.red ? 'red' : 'amber');

export const hasBundle = (result: TestResult) => isRed(result.verdict) || Boolean(result.flaky);

export const runDurationMs = ({ startedAt, finishedAt }: Pick<Results, 'startedAt' | 'finishedAt'>) =>
  Math.max(0, Date.parse(finishedAt) - Date.parse(startedAt));

export const requirementTitle = ({ requirements }: Pick<Results, 'requirements'>, id: string) =>
  requirements && Object.hasOwn(requirements, id) ? requirements[id]?.title : undefined;

/** Why a result is not a clean pass, in a sentence. */
export const reasonOf = ({ flaky, message, verdict }: Pick<TestResult, 'flaky' | 'message' | 'verdict'>) =>
  message ?? (flaky ? 'it passed only on a retry' : verdict);
