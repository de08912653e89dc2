import type { ComponentChildren } from 'preact';
import { useMemo } from 'preact/hooks';
import type { ProjectStatus, ProjectSummary } from '../../health/types.ts';
import { Banner, Empty } from '../../reports/components/layout.tsx';
import { causesOf, projectHeadline, scopeLabel, UncheckedReasons } from '../../reports/components/project.tsx';
import type { Overview } from '../api.ts';
import { scopeQuery, useLoaded } from './api.ts';
import { useAuthoring } from './authoring/authoring.tsx';
import { Board } from './board.tsx';
import { isUnread, liveHeadline } from './headline.tsx';
import { useLocationParams, useTab } from './location.ts';
import { Notice, ProjectNotices } from './notices.tsx';
import { Alerts, Fleet, RoutineRuns, RunHistory } from './panels.tsx';
import { StatusRow, Thumbnails } from './rows.tsx';
import { RunBar } from './run-bar.tsx';
import { RunsUnderWay } from './run-button.tsx';
import { Silences } from './silences.tsx';
import { Ago, localText, TimeSpan } from './time.tsx';
import { uptimeLink } from './uptime.tsx';

interface ProjectProps {
  project: ProjectSummary;
  overview: Overview;
  /** Why the overview is out of date, if it is. */
  offline?: string;
}

/** When to reload the status. `version` is not enough: an expired pass or an unrecorded crash does not change it. */
const snapshotOf = ({ version, stale, crashes, counts, superseded, silences }: ProjectSummary) =>
  JSON.stringify([version, stale, crashes.map(({ runId }) => runId), counts, superseded, silences]);

export function ProjectView({ project, overview, offline }: ProjectProps) {
  const { data: status, error } = useLoaded<ProjectStatus>(`status?${scopeQuery(project)}`, snapshotOf(project));
  const { tone, word } = liveHeadline(project, offline);
  useTab(tone, `${word}: ${scopeLabel(project)}`);
  const { actions, fresh, dialog, notice } = useAuthoring(project);
  const linked = useLocationParams().get('test');
  const marked = useMemo(() => fresh ?? (linked === null ? undefined : [linked]), [fresh, linked]);
  const isWritable = overview.authoring && project.runnable;
  const board = useMemo(
    () =>
      status && (
        <Board
          tests={status.tests}
          mayBeUnchecked
          titles={new Map(status.requirements.map(({ id, title }) => [id, title]))}
          row={(test) => <StatusRow key={test.key} test={test} project={status} isLinked={test.key === linked} />}
          footer={(tests) => <Thumbnails tests={tests} />}
          actions={isWritable ? actions : undefined}
          marked={marked}
        />
      ),
    [status, isWritable, marked],
  );
  const reasons = useMemo(() => status && <UncheckedReasons tests={status.tests} />, [status]);
  const isKnown = !isUnread(project);
  return (
    <RunsUnderWay.Provider value={project.activeRuns.map(({ runId }) => runId).join()}>
      <main class={offline || error || project.stale || project.crashed ? 'unsure' : undefined}>
        <Banner
          tone={tone}
          word={word}
          subject={scopeLabel(project)}
          summary={isKnown && !offline ? project.counts : undefined}
        >
          {offline ? (
            <p>
              Last known state: {projectHeadline(project).word.toLowerCase()}, <Ago time={overview.now} />. Trying
              again: {offline}.
            </p>
          ) : (
            <Explanation project={project}>{project.counts.unchecked > 0 && reasons}</Explanation>
          )}
          <a href={uptimeLink(project)}>Uptime and incidents</a>
        </Banner>
        {error && !offline && !project.storeFailure && <Notice>The tests below are out of date: {error}.</Notice>}
        <ProjectNotices project={project} />
        {isKnown && <RunBar project={project} offline={offline} />}
        <div class="columns">
          {board ?? <Empty>{error ? 'The tests cannot be loaded.' : 'Loading…'}</Empty>}
          <aside class="stack">
            {overview.fleet && <Fleet fleet={overview.fleet} />}
            {status && <Alerts alerts={status.alerts} />}
            {status && <Silences status={status} />}
            {status && <RunHistory title="Run history" scope={status} newest={status.runs} />}
            {status?.hasRoutineRuns && <RoutineRuns status={status} />}
          </aside>
        </div>
      </main>
      {dialog}
      {notice}
    </RunsUnderWay.Provider>
  );
}

/** Why the project is in its current state, since when, and when it last ran. */
function Explanation({ project, children }: { project: ProjectSummary; children: ComponentChildren }) {
  const { since, health, stale, crashed, storeFailure, latestRun } = project;
  const hasNoVerdict = health === 'none' && !stale && !crashed;
  const causes = hasNoVerdict ? 'No test has passed or failed yet.' : causesOf(project);
  return (
    <>
      {causes && <p>{causes}</p>}
      {children}
      {since && !hasNoVerdict && !storeFailure && (
        <p>
          {crashed ? 'Crashed for' : stale ? 'Stale for' : 'for'} <TimeSpan time={since} />, since {localText(since)}
        </p>
      )}
      {latestRun && (
        <p>
          Last heard of <Ago time={latestRun.finishedAt} />
        </p>
      )}
    </>
  );
}
