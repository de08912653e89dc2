import type { ComponentChildren } from 'preact';
import type { Results, Trigger } from '../../../manifest-schema/types.ts';
import type { RunSummary } from '../../health/types.ts';
import { formatDuration } from '../../values/duration.ts';
import { visible } from '../../values/plain-text.ts';
import { headlineOf, runDurationMs, toneOf } from '../headline.ts';
import { Banner, Facts } from './layout.tsx';
import { CountList, Pill, StatusIcon } from './marks.tsx';
import { revisionText } from './text.ts';

interface HeaderProps {
  run: Results;
  recorded?: RunSummary;
  subject: string;
  time: ComponentChildren;
}

export function RunHeader({ run, recorded, subject, time }: HeaderProps) {
  const { tone, word, why } = headlineOf(run, recorded);
  const facts = {
    Finished: time,
    Took: formatDuration(runDurationMs(run)),
    Trigger: run.trigger,
    Source: recorded?.imported && 'imported',
    Revision: revisionText(run.revision),
    Shard: run.shard && `${run.shard.index} of ${run.shard.count}`,
    Run: visible(run.runId),
  };
  return (
    <>
      <Banner tone={tone} word={word} subject={subject} summary={run.summary}>
        <p>{visible(why)}</p>
      </Banner>
      <div class="card toolbar">
        <Facts of={facts} />
      </div>
    </>
  );
}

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
