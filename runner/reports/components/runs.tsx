import type { ComponentChildren } from 'preact';
import type { Results } from '../../../manifest-schema/types.ts';
import { formatDuration } from '../../../manifest-schema/values/duration.ts';
import type { RunSummary } from '../../health/views.ts';
import { visible } from '../plain-text.ts';
import { runDurationMs, type Tone } from '../standing.ts';
import { Facts } from './layout.tsx';
import { Counts, Mark } from './marks.tsx';
import { revisionText } from './text.ts';

type Run = Pick<Results, 'runId' | 'trigger' | 'revision' | 'startedAt' | 'finishedAt' | 'shard'>;

export const RunFacts = ({ run, time }: { run: Run; time: ComponentChildren }) => (
  <Facts
    of={{
      Finished: time,
      Took: formatDuration(runDurationMs(run)),
      Trigger: run.trigger,
      Revision: revisionText(run.revision),
      Shard: run.shard && `${run.shard.index} of ${run.shard.count}`,
      Run: visible(run.runId),
    }}
  />
);

export const runTone = ({ status, health }: RunSummary): Tone =>
  status !== 'completed' ? 'amber' : health === 'none' ? 'grey' : health;

interface EntryProps {
  run: RunSummary;
  href: string;
  time: ComponentChildren;
  children?: ComponentChildren;
}

export const RunEntry = ({ run, href, time, children }: EntryProps) => (
  <li>
    <Mark of={runTone(run)} />
    <div class="what">
      <a href={href}>{`${run.trigger} run${run.lane === 'fleet' ? ' (fleet)' : ''}`}</a>{' '}
      <small class="inline">
        {[formatDuration(runDurationMs(run)), revisionText(run.revision)].filter(Boolean).join(' · ')}
      </small>
      <Counts summary={run.summary} />
      {run.reason && <small>{visible(run.reason)}</small>}
      {children}
    </div>
    <small>{time}</small>
  </li>
);
