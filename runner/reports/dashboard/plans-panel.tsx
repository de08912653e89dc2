import type { Results } from '../../../manifest-schema/types.ts';
import { plural, visible } from '../../values/plain-text.ts';
import { Panel } from '../components/layout.tsx';
import { testLink } from './links.ts';

export type PlannedRun = Pick<Results, 'runId' | 'plan' | 'shadow'>;

const mostNamed = 20;

/** How far a project's plans can be trusted, and how much they save. */
export function PlansPanel({ runs }: { runs: PlannedRun[] }) {
  const plans = runs.flatMap(({ plan }) => plan ?? []);
  const shadows = runs.flatMap(({ shadow }) => shadow ?? []);
  if (plans.length + shadows.length === 0) return null;
  const sum = (field: 'selected' | 'total') => plans.reduce((all, plan) => all + plan[field], 0);
  const missed = runs.flatMap(({ runId, shadow }) => shadow?.missed.map((key) => ({ runId, key })) ?? []);
  const rows = {
    'Fell back to a full run': `${plans.filter(({ fellBack }) => fellBack).length} of ${plural(plans.length, 'plan')}`,
    'Missed a failure': `${shadows.filter((one) => one.missed.length > 0).length} of ${plural(shadows.length, 'shadow run')}`,
    'Tests selected': `${Math.round((100 * sum('selected')) / Math.max(1, sum('total')))}%`,
  };
  return (
    <Panel title="Plans">
      <ul class="entries">
        {Object.entries(rows).map(([label, figure]) => (
          <li key={label}>
            <span class="what">{label} </span>
            <b>{figure}</b>
          </li>
        ))}
        {missed.length > 0 && (
          <li>
            <small class="links">
              {'Missed: '}
              {missed.slice(0, mostNamed).map(({ runId, key }) => (
                <a key={runId + key} href={testLink(runId, key)}>{`${visible(key)} `}</a>
              ))}
              {missed.length > mostNamed && `and ${missed.length - mostNamed} more`}
            </small>
          </li>
        )}
      </ul>
    </Panel>
  );
}
