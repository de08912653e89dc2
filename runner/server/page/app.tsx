import { render } from 'preact';
import { useErrorBoundary } from 'preact/hooks';
import type { ProjectSummary } from '../../health/types.ts';
import { playFilms } from '../../reports/components/film.ts';
import { focusSearchOnSlash } from '../../reports/components/filter.ts';
import { TopBar } from '../../reports/components/layout.tsx';
import { StatusIcon } from '../../reports/components/marks.tsx';
import { scopeLabel } from '../../reports/components/project.tsx';
import type { Overview } from '../api.ts';
import { scopeQuery, useOverview } from './api.ts';
import { liveHeadline, Unknown } from './headline.tsx';
import { linkTo, useLocationParams } from './location.ts';
import { ProjectView } from './project.tsx';
import { RunView } from './run.tsx';
import { Clock, coarse } from './time.tsx';
import { UptimeView } from './uptime.tsx';
import { Wall } from './wall.tsx';

const mostTabs = 6;

function App() {
  const { data: overview, error: offline, now } = useOverview();
  const place = useLocationParams();
  const [fault] = useErrorBoundary();
  const projects = overview?.projects ?? [];
  const asked = projects.filter((scope) =>
    (['project', 'environment'] as const).every((part) => !place.has(part) || place.get(part) === scope[part]),
  );
  const project = asked.length === 1 ? asked[0] : undefined;
  const runId = place.get('run');

  function view() {
    // After a render error, do not leave the last verdict on screen.
    if (fault) return <Unknown word="Out of order" text={`Reload the page: ${fault}`} />;
    if (!overview) return offline && <Unknown word="No connection" text={`Trying again: ${offline}.`} />;
    if (runId && !offline) return <RunView key={runId} runId={runId} projects={projects} />;
    if (!project) return <Wall overview={overview} projects={asked} offline={offline} />;
    if (place.get('view') === 'uptime')
      return <UptimeView key={scopeQuery(project)} project={project} asked={place.get('window')} offline={offline} />;
    return <ProjectView key={scopeQuery(project)} project={project} overview={overview} offline={offline} />;
  }

  return (
    <Clock.Provider value={coarse(now)}>
      <TopBar>{overview && <Navigation overview={overview} current={project} offline={offline} />}</TopBar>
      {view()}
    </Clock.Provider>
  );
}

type NavigationProps = { overview: Overview; current?: ProjectSummary; offline?: string };

function Navigation({ overview, current, offline }: NavigationProps) {
  const { projects, signedIn } = overview;
  return (
    <>
      <nav aria-label="Projects">
        {projects.length > 1 && (
          <a href="#all" aria-current={current ? undefined : 'page'}>
            All projects
          </a>
        )}
        {(projects.length > mostTabs ? projects.filter((project) => project === current) : projects).map((project) => (
          <a key={scopeQuery(project)} href={linkTo(project)} aria-current={project === current ? 'page' : undefined}>
            <StatusIcon of={liveHeadline(project, offline).tone} />
            {scopeLabel(project)}
          </a>
        ))}
      </nav>
      <span class={`pulse ${offline ? 'amber' : ''}`}>{offline ? 'Reconnecting' : 'Live'}</span>
      {signedIn && (
        <form method="post" action="sign-out">
          <button type="submit">Sign out</button>
        </form>
      )}
    </>
  );
}

focusSearchOnSlash();
render(<App />, document.getElementById('app') as HTMLElement);
playFilms();
