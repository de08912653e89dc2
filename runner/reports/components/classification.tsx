import type { Classification } from '../../../manifest-schema/types.ts';
import type { Regression, RunReference } from '../../health/types.ts';
import { Pill } from './marks.tsx';
import { revisionText } from './text.ts';

export const ClassificationTag = ({ of }: { of: Classification }) => (
  <Pill tone={of === 'confirmed-regression' ? 'red' : of === 'unknown' ? 'grey' : 'amber'}>{of}</Pill>
);

interface SinceProps {
  regression: Regression;
  /** Gives nothing for a run that has no page. */
  linkOf: (runId: string) => string | undefined;
  timeText: (time: string) => string;
}

export function RegressionSince({ regression: { firstFailure, lastPass }, linkOf, timeText }: SinceProps) {
  const sentence = (what: string, { runId, revision, finishedAt }: RunReference) => {
    const href = linkOf(runId);
    const run = `the run of ${timeText(finishedAt)}`;
    return (
      <>
        {what} in {href ? <a href={href}>{run}</a> : run}
        {revisionText(revision) ? `, at ${revisionText(revision)}. ` : '. '}
      </>
    );
  };
  return (
    <span class="since">
      {firstFailure && sentence('First failed', firstFailure)}
      {lastPass ? sentence('Last passed', lastPass) : 'This spec passed before.'}
    </span>
  );
}
