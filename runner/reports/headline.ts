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
  /** The counts alone would mislead, so a report must also print `why`. */
  needsReason: boolean;
}

/** A run's headline. It follows the exit code, so that no report shows green when the gate would fail. */
export function headlineOf(document: Results): RunHeadline {
  const { code, why } = decide(document);
  const tone = toneOf(code);
  const word = { green: 'Green', red: 'Red', amber: code === exit.incomplete ? 'Incomplete' : 'Not green' }[tone];
  return { tone, word, code, why, needsReason: tone !== 'green' && tone !== document.health };
}

/** As `headlineOf`, but says "Crashed" if the store recorded the run as crashed. */
export const recordedHeadline = (document: Results, recorded?: RunSummary): RunHeadline => ({
  ...headlineOf(document),
  ...(recorded?.crashed && { word: 'Crashed' }),
});

export const toneOf = (code: number) => (code === exit.green ? 'green' : code === exit.red ? 'red' : 'amber');

export const hasBundle = (result: TestResult) => isRed(result.verdict) || Boolean(result.flaky);

export const runDurationMs = ({ startedAt, finishedAt }: Pick<Results, 'startedAt' | 'finishedAt'>) =>
  Math.max(0, Date.parse(finishedAt) - Date.parse(startedAt));

export const requirementTitle = ({ requirements }: Pick<Results, 'requirements'>, id: string) =>
  requirements && Object.hasOwn(requirements, id) ? requirements[id]?.title : undefined;

export const reasonOf = ({ flaky, message, verdict }: Pick<TestResult, 'flaky' | 'message' | 'verdict'>) =>
  message ?? (flaky ? 'it passed only on a retry' : verdict);
