import { useEffect, useMemo, useState } from 'preact/hooks';
import type { Results } from '../../../manifest-schema/types.ts';
import type { ActiveRun, ProjectSummary, RunSummary } from '../../health/types.ts';
import { Empty } from '../../reports/components/layout.tsx';
import { scopeLabel } from '../../reports/components/project.tsx';
import { RunHeader } from '../../reports/components/runs.tsx';
import { requirementTitle } from '../../reports/headline.ts';
import { visible } from '../../values/plain-text.ts';
import { pollMs, useLoaded } from './api.ts';
import { Board } from './board.tsx';
import { linkTo, useTab } from './location.ts';
import { Notice } from './notices.tsx';
import { ResultRow } from './rows.tsx';
import { RunProgress } from './run-bar.tsx';
import { Ago, localText } from './time.tsx';

const runPath = (runId: string) => `runs/${encodeURIComponent(runId)}`;

/** One run from the history. Its id alone finds it, whatever project the address names. */
export function RunView({ runId, projects }: { runId: string; projects: ProjectSummary[] }) {
  const [turn, setTurn] = useState(0);
  const { data: run, error } = useLoaded<Results | ActiveRun>(runPath(runId), turn);
  const link = run && linkTo(run, runId);
  // So that the top bar, and a link copied from here, name the run's own project.
  useEffect(() => {
    if (link && location.hash !== link) location.replace(link);
  }, [link]);
  useEffect(() => {
    if (!run || 'results' in run) return;
    const timer = setTimeout(() => setTurn(turn + 1), pollMs);
    return () => clearTimeout(timer);
  }, [run]);
  const finished = useMemo(() => run && 'results' in run && <FinishedRun run={run} />, [run]);
  useTab('grey', run ? `A run of ${scopeLabel(run)}` : 'A run');
  // The overview reports a dead run as a crash before the store has recorded it.
  const crash = projects.flatMap(({ crashes }) => crashes).find((crash) => crash.runId === runId);
  return (
    <main>
      {run ? <a href={linkTo(run)}>← Current state of {scopeLabel(run)}</a> : <a href="#all">← Current state</a>}
      {!run && <Empty>{error ? `The run cannot be shown: ${error}` : 'Loading…'}</Empty>}
      {run &&
        !('results' in run) &&
        (crash ? <Notice>This run crashed: {visible(crash.reason)}</Notice> : <RunProgress run={run} />)}
      {finished}
    </main>
  );
}

function FinishedRun({ run }: { run: Results }) {
  const { data: recorded, error } = useLoaded<RunSummary>(`${runPath(run.runId)}/summary`);
  if (!recorded && !error) return <Empty>Loading…</Empty>;
  const subject = `The run of ${localText(run.finishedAt)} in ${scopeLabel(run)}`;
  const titles = new Map(run.results.map(({ requirement }) => [requirement, requirementTitle(run, requirement) ?? '']));
  return (
    <>
      <RunHeader run={run} recorded={recorded} subject={subject} time={<Ago time={run.finishedAt} />} />
      <Board tests={run.results} titles={titles} row={(result) => <ResultRow key={result.key} result={result} />} />
    </>
  );
}
