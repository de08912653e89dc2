import type { ComponentChildren } from 'preact';
import type { Results } from '../../../manifest-schema/types.ts';
import { formatDuration } from '../../../manifest-schema/values/duration.ts';
import { visible } from '../plain-text.ts';
import { runDurationMs } from '../standing.ts';
import { Facts } from './layout.tsx';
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
