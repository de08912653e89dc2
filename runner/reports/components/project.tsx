import type { ComponentChildren } from 'preact';
import { formatDuration } from '../../../manifest-schema/values/duration.ts';
import { scopeText } from '../../health/scope.ts';
import type { ProjectSummary, Scope, TestStatus } from '../../health/views.ts';
import { visible } from '../plain-text.ts';
import type { Tone } from '../standing.ts';
import { DurationPlot, Strip } from './history.tsx';

export const scopeLabel = (scope: Scope) => visible(scopeText(scope));

/** How a project is headlined. One that has crashed or gone stale is never green. */
export function projectStanding({ health, crashed, stale }: ProjectSummary): { tone: Tone; word: string } {
  if (crashed || stale) return { tone: health === 'red' ? 'red' : 'amber', word: crashed ? 'Crashed' : 'Stale' };
  if (health === 'none') return { tone: 'grey', word: 'No verdict' };
  return { tone: health, word: health === 'red' ? 'Red' : 'Green' };
}

/** A test's recent verdicts and durations, and then its age. */
export const TestMeasures = ({
  test: { recent, durationMs, verdict },
  age,
}: {
  test: TestStatus;
  age: ComponentChildren;
}) => (
  <span class="measures">
    <Strip verdicts={recent.map(([, past]) => past)} />
    <DurationPlot durations={recent.map(([, , ms]) => ms)} />
    <span class="measure">{verdict !== 'skipped' && durationMs !== undefined && formatDuration(durationMs)}</span>
    <span class="measure age">{age}</span>
  </span>
);
