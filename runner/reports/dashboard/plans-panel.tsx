import type { Results } from '../../../manifest-schema/types.ts';
import { groupBy } from '../../values/grouping.ts';
import { plural, visible } from '../../values/plain-text.ts';
import { Panel } from '../components/layout.tsx';
import { testLink } from './links.ts';

export type PlannedRun = Pick<Results, 'runId' | 'plan' | 'shadow' | 'shard'>;

const mostNamed = 20;

/** How far a project's plans can be trusted, and how much they save. */
export function PlansPanel({ runs }: { runs: PlannedRun[] }) {
  // The shards of one run share a plan.
  const wholeRuns = [...groupBy(runs, ({ runId, shard }) => shard?.batch ?? runId).values()];
  const plans = wholeRuns.flatMap((shards) => shards.find(({ plan }) => plan)?.plan ?? []);
  const shadows = wholeRuns.filter((shards) => shards.some(({ shadow }) => shadow));
  if (plans.length + shadows.length === 0) return null;
  const sum = (field: 'selected' | 'total') => plans.reduce((all, plan) => all + plan[field], 0);
  const missed = runs.flatMap(({ runId, shadow }) => shadow?.missed.map((key) => ({ runId, key })) ?? []);
  const rows = {
    'Fell back to a full run': `${plans.filter(({ fellBack }) => fellBack).length} of ${plural(plans.length, 'plan')}`,
    'Missed a failure': `${shadows.filter((shards) => shards.some(({ shadow }) => shadow?.missed.length)).length} of ${plural(shadows.length, 'shadow run')}`,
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
