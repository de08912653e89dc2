import type { ComponentChildren } from 'preact';
import type { Results, Trigger } from '../../../manifest-schema/types.ts';
import type { RunSummary } from '../../health/types.ts';
import { formatDuration } from '../../values/duration.ts';
import { visible } from '../../values/plain-text.ts';
import { runDurationMs, toneOf } from '../headline.ts';
import { Facts } from './layout.tsx';
import { CountList, Pill, StatusIcon } from './marks.tsx';
import { revisionText } from './text.ts';

type Run = Pick<Results, 'runId' | 'trigger' | 'revision' | 'startedAt' | 'finishedAt' | 'shard'>;

export const RunFacts = ({ run, time, imported }: { run: Run; time: ComponentChildren; imported?: boolean }) => (
  <Facts
    of={{
      Finished: time,
      Took: formatDuration(runDurationMs(run)),
      Trigger: run.trigger,
      Source: imported && 'imported',
      Revision: revisionText(run.revision),
      Shard: run.shard && `${run.shard.index} of ${run.shard.count}`,
      Run: visible(run.runId),
    }}
  />
);

interface EntryProps {
  run: RunSummary;
  href: string;
  time?: ComponentChildren;
  children?: ComponentChildren;
}

const runNames: Record<Trigger, string> = {
  manual: 'Manual run',
  push: 'Push gate',
  deploy: 'After a deploy',
  release: 'Release run',
  schedule: 'Scheduled run',
  startup: 'Start-up run',
  generation: 'Generated tests',
};

export const runName = ({ trigger }: { trigger: Trigger }) => runNames[trigger];

export const RunEntry = ({ run, href, time, children }: EntryProps) => (
  <li>
    <StatusIcon of={toneOf(run.exitCode)} />
    <div class="what">
      <a href={href}>{`${runName(run)}${run.lane === 'fleet' ? ' (fleet)' : ''}`}</a>{' '}
      {run.imported && <Pill>imported</Pill>} {run.crashed && <Pill tone="amber">crashed</Pill>}
      <CountList summary={run.summary} />
      {run.exitCode !== 0 && toneOf(run.exitCode) !== run.health && <small>{visible(run.why)}</small>}
      {children}
    </div>
    <small>
      {time}
      <code>{revisionText(run.revision)?.slice(0, 12)}</code>
    </small>
  </li>
);
