import { scopeText } from '../../health/scope.ts';
import type { ProjectSummary, Scope, TestStatus } from '../../health/types.ts';
import { groupBy } from '../../values/grouping.ts';
import { plural, visible } from '../../values/plain-text.ts';
import type { Tone } from '../headline.ts';
import { countText } from './text.ts';

export const scopeLabel = (scope: Scope) => visible(scopeText(scope));

/** How a project is headlined. One that has crashed or gone stale is never green, and hides no failure. */
export function projectHeadline({ health, crashed, stale }: ProjectSummary): { tone: Tone; word: string } {
  if (health === 'red' && (crashed || stale)) return { tone: 'red', word: `Red and ${crashed ? 'crashed' : 'stale'}` };
  if (crashed || stale) return { tone: 'amber', word: crashed ? 'Crashed' : 'Stale' };
  if (health === 'none') return { tone: 'grey', word: 'No verdict' };
  return { tone: health, word: health === 'red' ? 'Red' : 'Green' };
}

const testsAre = (count: number) => (count === 1 ? '1 test is' : `${countText(count)} tests are`);

/** Why a project that has crashed or gone stale is not green, in sentences. */
export function causesOf({ crashed, stale, silent, storeFailure, counts }: ProjectSummary): string {
  const failing = counts.failed + counts.error;
  const causes = [
    (crashed || stale) && failing > 0 && `${testsAre(failing)} failing.`,
    counts.unchecked > 0 && `${testsAre(counts.unchecked)} unchecked.`,
    silent && 'The watchdog has recorded nothing for three periods.',
    storeFailure && 'The store has failed.',
  ];
  return causes.filter(Boolean).join(' ');
}

const mostReasons = 3;

export function UncheckedReasons({ tests }: { tests: TestStatus[] }) {
  const groups = groupBy(
    tests.filter((test) => test.unchecked),
    (test) => test.unchecked ?? '',
  );
  const reasons = [...groups].sort(([, a], [, b]) => b.length - a.length);
  if (reasons.length === 0) return null;
  return (
    <ul class="reasons">
      {reasons.slice(0, mostReasons).map(([reason, { length }]) => (
        <li key={reason}>{`${countText(length)} × ${visible(reason)}`}</li>
      ))}
      {reasons.length > mostReasons && <li>and {plural(reasons.length - mostReasons, 'other reason')}</li>}
    </ul>
  );
}
