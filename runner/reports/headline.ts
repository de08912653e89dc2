import { isRed, summarize } from '../../manifest-schema/summary.ts';
import type { Results, TestResult } from '../../manifest-schema/types.ts';
import { decide, exit } from '../health/exit-code.ts';
import type { RunSummary } from '../health/types.ts';
import { groupBy } from '../values/grouping.ts';

export type Tone = 'green' | 'red' | 'amber' | 'grey';

interface RunHeadline {
  tone: Tone;
  word: string;
  code: number;
  why: string;
  /** The counts alone would mislead, so a report must also print `why`. */
  needsReason: boolean;
}

/** A run's headline. It follows the exit code, so that no report shows green when the gate would fail. */
export function headlineOf(document: Results, recorded?: RunSummary): RunHeadline {
  const { code, why } = decide(document);
  const tone = toneOf(code);
  const word = { green: 'Green', red: 'Red', amber: code === exit.incomplete ? 'Incomplete' : 'Not green' }[tone];
  const needsReason = tone !== 'green' && tone !== document.health;
  return { tone, word: recorded?.crashed ? 'Crashed' : word, code, why, needsReason };
}

export const toneOf = (code: number) => (code === exit.green ? 'green' : code === exit.red ? 'red' : 'amber');

export const hasBundle = (result: TestResult) => isRed(result.verdict) || Boolean(result.flaky);

export const runDurationMs = ({ startedAt, finishedAt }: Pick<Results, 'startedAt' | 'finishedAt'>) =>
  Math.max(0, Date.parse(finishedAt) - Date.parse(startedAt));

export const requirementTitle = ({ requirements }: Pick<Results, 'requirements'>, id: string) =>
  requirements && Object.hasOwn(requirements, id) ? requirements[id]?.title : undefined;

/** A run's results under their requirements, each with its title, health and counts. */
export const requirementsOf = (document: Results) =>
  [...groupBy(document.results, (result) => result.requirement)].map(([id, results]) => {
    return { id, title: requirementTitle(document, id) ?? '', results, ...summarize(results) };
  });

export const reasonOf = ({ flaky, message, verdict }: Pick<TestResult, 'flaky' | 'message' | 'verdict'>) =>
  message ?? (flaky ? 'it passed only on a retry' : verdict);

/** The first of these tests' files that is known. Older results name one only where a failure points. */
export function fileOf(results: TestResult[]): string | undefined {
  const known = results.find(({ file, source }) => file ?? source);
  return known?.file ?? known?.source?.file;
}
