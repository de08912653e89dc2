import type { ComponentChildren } from 'preact';
import { useMemo, useState } from 'preact/hooks';
import type { Evidence, TestResult } from '../../../manifest-schema/types.ts';
import type { Scope, TestStatus } from '../../health/views.ts';
import { Bundle } from '../../reports/components/bundle.tsx';
import { TestMeasures } from '../../reports/components/project.tsx';
import { Duration, type Listed, TestRow } from '../../reports/components/tests.tsx';
import { visible } from '../../reports/plain-text.ts';
import { evidenceUrl, useLoaded } from './api.ts';
import { linkTo } from './place.ts';
import { Ago, localText } from './time.tsx';

const imageOf = ({ sha256 }: Evidence) => evidenceUrl(sha256);
const mostThumbnails = 8;

/** A row whose details are made when it is opened, and which is drawn again only when its test changes. */
function useRow(test: Listed, measures: () => ComponentChildren, details?: () => ComponentChildren) {
  const [open, setOpen] = useState(false);
  return useMemo(
    () => (
      <TestRow test={test} measures={measures()} onToggle={details && setOpen}>
        {open && details?.()}
      </TestRow>
    ),
    [test, open],
  );
}

export const ResultRow = ({ result }: { result: TestResult }) =>
  useRow(
    result,
    () => <Duration result={result} />,
    result.verdict === 'skipped' ? undefined : () => <Bundle result={result} imageOf={imageOf} />,
  );

export function StatusRow({ test, scope }: { test: TestStatus; scope: Scope }) {
  const { runId, key, finishedAt, verdict, disabled } = test;
  const age = finishedAt ? <Ago time={finishedAt} /> : disabled ? 'disabled' : 'not run';
  return useRow(
    test,
    () => <TestMeasures test={test} age={age} />,
    runId && verdict !== 'skipped' ? () => <StoredResult scope={scope} runId={runId} testKey={key} /> : undefined,
  );
}

function StoredResult({ scope, runId, testKey }: { scope: Scope; runId: string; testKey: string }) {
  const { data, error } = useLoaded<TestResult>(`result?${new URLSearchParams({ runId, key: testKey })}`);
  if (!data) return <p class="bundle place">{error ? `The result cannot be loaded: ${error}.` : 'Loading…'}</p>;
  return (
    <Bundle result={data} imageOf={imageOf}>
      <a href={linkTo(scope, runId)}>The run of {localText(data.finishedAt)}</a>
    </Bundle>
  );
}

/** What a requirement's browser tests last saw. */
export function Thumbnails({ tests }: { tests: TestStatus[] }) {
  const shots = tests.flatMap(({ key, name, screenshots = [] }) =>
    screenshots.map((sha256) => ({ key, name, sha256 })),
  );
  if (shots.length === 0) return null;
  return (
    <div class="thumbnails">
      {shots.slice(0, mostThumbnails).map(({ key, name, sha256 }) => (
        <a key={key + sha256} href={evidenceUrl(sha256)} target="_blank" rel="noreferrer" title={visible(name)}>
          <img src={evidenceUrl(sha256)} alt={`Screenshot from ${visible(name)}`} loading="lazy" />
        </a>
      ))}
      {shots.length > mostThumbnails && <small>and {shots.length - mostThumbnails} more, under their tests</small>}
    </div>
  );
}
