import type { ComponentChildren } from 'preact';
import { useMemo, useState } from 'preact/hooks';
import type { Evidence, TestResult } from '../../../manifest-schema/types.ts';
import { classify } from '../../engine/classify.ts';
import type { ProjectSummary, Scope, TestStatus } from '../../health/types.ts';
import { Bundle, Diagnosis } from '../../reports/components/bundle.tsx';
import { ClassificationTag, RegressionSince } from '../../reports/components/classification.tsx';
import { DurationPlot, VerdictBars } from '../../reports/components/history.tsx';
import { Duration, type Listed, TestRow } from '../../reports/components/tests.tsx';
import { formatDuration } from '../../values/duration.ts';
import { visible } from '../../values/plain-text.ts';
import { evidenceUrl, useLoaded } from './api.ts';
import { linkTo } from './location.ts';
import { RunButton } from './run-button.tsx';
import { silenceNote } from './silences.tsx';
import { Ago, localText } from './time.tsx';

const sourceOf = ({ sha256 }: Evidence) => evidenceUrl(sha256);
const mostThumbnails = 8;

type Line = Pick<Parameters<typeof TestRow>[0], 'measures' | 'action' | 'note'>;

/** A row whose details are made when it is opened, and which is drawn again only when its test changes. */
function useRow(test: Listed, line: () => Line, details?: () => ComponentChildren, startsOpen = false) {
  const [open, setOpen] = useState(startsOpen);
  return useMemo(
    () => (
      <TestRow test={test} {...line()} open={open} onToggle={details && setOpen}>
        {open && details?.()}
      </TestRow>
    ),
    [test, open],
  );
}

export const ResultRow = ({ result }: { result: TestResult }) =>
  useRow(
    result,
    () => ({ measures: <Duration result={result} /> }),
    result.verdict === 'skipped' ? undefined : () => <Bundle result={result} sourceOf={sourceOf} />,
  );

export function StatusRow({
  test,
  project,
  isLinked,
}: {
  test: TestStatus;
  project: ProjectSummary;
  isLinked: boolean;
}) {
  const { runId, finishedAt, verdict, disabled, runnable, unscheduled, recent, durationMs } = test;
  const age = () => (finishedAt ? <Ago time={finishedAt} /> : disabled ? 'disabled' : 'not run');
  const silenced = silenceNote(project.silences, test);
  const hasVerdict = verdict !== 'skipped';
  return useRow(
    test,
    () => ({
      measures: (
        <span class="measures">
          <VerdictBars verdicts={recent.map(([, past]) => past)} />
          <DurationPlot durations={recent.map(([, , ms]) => ms)} />
          <span class="measure">{hasVerdict && durationMs !== undefined && formatDuration(durationMs)}</span>
          <span class="measure age">{age()}</span>
        </span>
      ),
      // Other rows get a spacer as wide as the button.
      action: runnable ? <RunButton scope={project} test={test} /> : project.runnable && <span class="action run" />,
      note: (unscheduled || silenced) && (
        <>
          {unscheduled && (
            <>
              Not on the schedule: {unscheduled}. {hasVerdict ? <>Last checked {age()}. </> : 'Never checked. '}
            </>
          )}
          {silenced}
        </>
      ),
    }),
    runId && hasVerdict ? () => <StoredResult scope={project} runId={runId} test={test} /> : undefined,
    isLinked,
  );
}

function StoredResult({ scope, runId, test }: { scope: Scope; runId: string; test: TestStatus }) {
  const { data, error } = useLoaded<TestResult>(`result?${new URLSearchParams({ runId, key: test.key })}`);
  if (!data) return <p class="bundle place">{error ? `The result cannot be loaded: ${error}.` : 'Loading…'}</p>;
  return (
    <Bundle result={data} sourceOf={sourceOf} diagnosis={diagnosisOf(test, data, scope)}>
      <a href={linkTo(scope, runId)}>
        The run of {localText(data.finishedAt)}
        {test.unchecked && ', whose pass no longer counts'}
      </a>
    </Bundle>
  );
}

/** What the test's history says now, which may not be what it said when the result was recorded. */
function diagnosisOf({ classification, regression }: TestStatus, { failure }: TestResult, scope: Scope) {
  if (!classification) return undefined;
  if (!regression && failure?.classification === classification) return <Diagnosis failure={failure} />;
  return (
    <p>
      <ClassificationTag of={classification} />{' '}
      {regression && (
        <RegressionSince regression={regression} linkOf={(runId) => linkTo(scope, runId)} timeText={localText} />
      )}
      {classification === 'likely-flaky' && classify({ historyFlips: true }).evidence}
    </p>
  );
}

/** The latest screenshots of a requirement's browser tests. */
export function Thumbnails({ tests }: { tests: TestStatus[] }) {
  const shots = tests.flatMap(({ key, name, screenshots = [] }) =>
    screenshots.map((sha256) => ({ key, name, sha256 })),
  );
  if (shots.length === 0) return null;
  return (
    <div class="thumbnails">
      {shots.slice(0, mostThumbnails).map(({ key, name, sha256 }) => (
        <Thumbnail key={key + sha256} name={visible(name)} source={evidenceUrl(sha256)} />
      ))}
      {shots.length > mostThumbnails && <small>and {shots.length - mostThumbnails} more, under their tests</small>}
    </div>
  );
}

function Thumbnail({ name, source }: { name: string; source: string }) {
  const [isMissing, setMissing] = useState(false);
  return isMissing ? (
    <small class="missing" title={name}>
      Screenshot missing
    </small>
  ) : (
    <a href={source} target="_blank" rel="noreferrer" title={name}>
      <img src={source} alt={`Screenshot from ${name}`} loading="lazy" onError={() => setMissing(true)} />
    </a>
  );
}
