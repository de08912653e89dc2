import type { ComponentChildren } from 'preact';
import { useMemo } from 'preact/hooks';
import type { Overview, ProjectStatus, ProjectSummary } from '../../health/views.ts';
import { Banner, Empty } from '../../reports/components/layout.tsx';
import { projectStanding, scopeLabel } from '../../reports/components/project.tsx';
import { visibleLines } from '../../reports/components/text.ts';
import { plural, visible } from '../../reports/plain-text.ts';
import { scopeQuery, useLoaded } from './api.ts';
import { useAuthoring } from './authoring/authoring.tsx';
import { Board, type BoardProps } from './board.tsx';
import { Alerts, Fleet, RunHistory } from './panels.tsx';
import { useTab } from './place.ts';
import { StatusRow, Thumbnails } from './rows.tsx';
import { RunBar } from './run-bar.tsx';
import { liveStanding } from './standing.tsx';
import { Ago, localText, Span } from './time.tsx';

interface ProjectProps {
  project: ProjectSummary;
  overview: Overview;
  /** Why the overview is out of date, if it is. */
  lost?: string;
}

export function ProjectView({ project, overview, lost }: ProjectProps) {
  const { data: status, error } = useLoaded<ProjectStatus>(`status?${scopeQuery(project)}`, project.version);
  const { tone, word } = liveStanding(project, lost);
  useTab(tone, `${word}: ${scopeLabel(project)}`);
  const { actions, fresh, dialog, notice } = useAuthoring(project);
  const isWritable = overview.authoring && project.runnable;
  const board = useMemo(
    () => status && <Tests status={status} actions={isWritable ? actions : undefined} fresh={fresh} />,
    [status, isWritable, fresh],
  );
  return (
    <>
      <main class={lost || error || project.stale || project.crashed ? 'unsure' : undefined}>
        <Banner tone={tone} word={word} subject={scopeLabel(project)} summary={lost ? undefined : project.counts}>
          {lost ? (
            <p>
              Last known state: {projectStanding(project).word.toLowerCase()}, <Ago time={overview.now} />. Trying
              again: {lost}.
            </p>
          ) : (
            <Since project={project} />
          )}
        </Banner>
        {error && !lost && <Notice>The tests below are out of date: {error}.</Notice>}
        <Troubles project={project} />
        <RunBar project={project} lost={lost} />
        <div class="columns">
          {board ?? <Empty>Loading…</Empty>}
          <aside class="stack">
            {overview.fleet && <Fleet fleet={overview.fleet} />}
            {status && <Alerts alerts={status.alerts} />}
            {status && <RunHistory scope={status} newest={status.runs} />}
          </aside>
        </div>
      </main>
      {dialog}
      {notice}
    </>
  );
}

const Tests = ({
  status,
  ...authoring
}: { status: ProjectStatus } & Pick<BoardProps<unknown>, 'actions' | 'fresh'>) => (
  <Board
    {...authoring}
    tests={status.tests}
    titles={new Map(status.requirements.map(({ id, title }) => [id, title]))}
    row={(test) => <StatusRow key={test.key} test={test} scope={status} />}
    footer={(tests) => <Thumbnails tests={tests} />}
  />
);

function Since({ project: { since, health, stale, crashed, counts } }: { project: ProjectSummary }) {
  if (stale && !crashed) return <p>The watchdog has recorded nothing for three periods, so these verdicts are old.</p>;
  if (health === 'none' && !crashed)
    return (
      <p>{counts.passed > 0 ? 'Browser tests are waiting for the fleet.' : 'No test has passed or failed yet.'}</p>
    );
  return since ? (
    <p>
      for <Span time={since} />, since {localText(since)}
    </p>
  ) : null;
}

const Notice = ({ children }: { children: ComponentChildren }) => (
  <div class="notice amber" role="status">
    {children}
  </div>
);

/** What is wrong with the watching itself. */
const Troubles = ({ project: { crashes, invalidEdit = [], undeliveredAlerts } }: { project: ProjectSummary }) => (
  <>
    {crashes.map(({ lane, at, reason }) => (
      <Notice key={lane}>
        <b>{lane === 'fleet' ? 'A fleet job' : 'A run'} crashed</b> <Ago time={at} />: {visible(reason)}
      </Notice>
    ))}
    {invalidEdit.length > 0 && (
      <Notice>
        <b>An edit is invalid.</b> The last good version stays in force.
        <pre>{visibleLines(invalidEdit.join('\n'))}</pre>
      </Notice>
    )}
    {undeliveredAlerts > 0 && (
      <Notice>
        <b>{plural(undeliveredAlerts, 'alert')} undelivered.</b> The feed says what Slack answered.
      </Notice>
    )}
  </>
);
