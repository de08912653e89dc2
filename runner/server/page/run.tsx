import { useMemo } from 'preact/hooks';
import type { Results } from '../../../manifest-schema/types.ts';
import type { ActiveRun, ProjectSummary } from '../../health/views.ts';
import { Banner, Empty } from '../../reports/components/layout.tsx';
import { scopeLabel } from '../../reports/components/project.tsx';
import { RunFacts } from '../../reports/components/runs.tsx';
import { visible } from '../../reports/plain-text.ts';
import { requirementTitle, standingOf } from '../../reports/standing.ts';
import { useLoaded } from './api.ts';
import { Board } from './board.tsx';
import { linkTo, useTab } from './place.ts';
import { ResultRow } from './rows.tsx';
import { Progress } from './run-bar.tsx';
import { Ago, localText } from './time.tsx';

/** One run from the history. */
export function RunView({ project, runId }: { project: ProjectSummary; runId: string }) {
  const active = project.activeRuns.find((run) => run.runId === runId);
  const { data, error } = useLoaded<Results | ActiveRun>(`runs/${encodeURIComponent(runId)}`, Boolean(active));
  const finished = useMemo(() => data && 'results' in data && <FinishedRun run={data} />, [data]);
  useTab('grey', `A run of ${scopeLabel(project)}`);
  return (
    <main>
      <a href={linkTo(project)}>← Current state of {scopeLabel(project)}</a>
      {active && <Progress run={active} />}
      {finished || active ? finished : <Empty>{error ? `The run cannot be shown: ${error}` : 'Loading…'}</Empty>}
    </main>
  );
}

function FinishedRun({ run }: { run: Results }) {
  const { tone, word, why } = standingOf(run);
  const titles = new Map(run.results.map(({ requirement }) => [requirement, requirementTitle(run, requirement) ?? '']));
  return (
    <>
      <Banner tone={tone} word={word} subject={`The run of ${localText(run.finishedAt)}`} summary={run.summary}>
        <p>{visible(why)}</p>
      </Banner>
      <div class="card toolbar">
        <RunFacts run={run} time={<Ago time={run.finishedAt} />} />
      </div>
      <Board tests={run.results} titles={titles} row={(result) => <ResultRow key={result.key} result={result} />} />
    </>
  );
}
