import type { ProjectSummary } from '../../health/types.ts';
import { Banner } from '../../reports/components/layout.tsx';
import { CountList, StatusIcon } from '../../reports/components/marks.tsx';
import type { Tone } from '../../reports/headline.ts';
import { plural, visible } from '../../values/plain-text.ts';
import type { Overview } from '../api.ts';
import { scopeQuery } from './api.ts';
import { isUnread, liveHeadline, noConnection } from './headline.tsx';
import { linkTo, useTab } from './location.ts';
import { Fleet } from './panels.tsx';
import { Ago, TimeSpan } from './time.tsx';

const worstFirst: Tone[] = ['red', 'amber', 'grey', 'green'];

type WallProps = { overview: Overview; projects: ProjectSummary[]; offline?: string };

export function Wall({ overview, projects, offline }: WallProps) {
  const tiles = projects
    .map((project) => ({ project, ...liveHeadline(project, offline) }))
    .sort((a, b) => worstFirst.indexOf(a.tone) - worstFirst.indexOf(b.tone));
  const troubled = tiles.filter((tile) => tile.tone !== 'green').length;
  const tone = tiles[0]?.tone ?? 'grey';
  const emptyWord = overview.projects.length > 0 ? 'No such project' : 'Nothing recorded yet';
  const counted = troubled > 0 ? `${troubled} of ${tiles.length} not green` : 'All green';
  const word = offline ? noConnection.word : tiles.length > 0 ? counted : emptyWord;
  useTab(tone, word);
  return (
    <main class={offline ? 'unsure' : undefined}>
      <Banner tone={tone} word={word} subject="Projects and environments">
        {offline && (
          <p>
            Last heard from <Ago time={overview.now} />. Trying again: {offline}.
          </p>
        )}
        {overview.projects.length === 0 && (
          <p>
            Record a run with <code>verdict import</code>.
          </p>
        )}
        {tiles.length === 0 && overview.projects.length > 0 && <a href="#all">Show what there is</a>}
      </Banner>
      <div class="tiles">
        {tiles.map((tile) => (
          <Tile key={scopeQuery(tile.project)} {...tile} />
        ))}
      </div>
      {overview.fleet && <Fleet fleet={overview.fleet} />}
    </main>
  );
}

function Tile({ project, tone, word }: { project: ProjectSummary; tone: Tone; word: string }) {
  const { since, stale, counts, latestRun, undeliveredAlerts } = project;
  const notes = [
    project.storeFailure && 'the store has failed',
    project.silent && 'the watchdog is silent',
    project.alertsOff && 'a channel is off',
    project.activeRuns.length > 0 && 'running now',
    undeliveredAlerts > 0 && `${plural(undeliveredAlerts, 'alert')} undelivered`,
    project.invalidEdit?.length && 'invalid edit',
  ];
  return (
    <a class={`card tile ${tone}`} href={linkTo(project)}>
      <h2>
        {visible(project.project)} <small>{visible(project.environment)}</small>
      </h2>
      <p class="word">
        <StatusIcon of={tone} />
        {`${word} `}
        {since && !stale && tone !== 'grey' && (
          <small>
            for <TimeSpan time={since} />
          </small>
        )}
      </p>
      <CountList summary={counts} />
      <small>
        {latestRun ? (
          <>
            Ran <Ago time={latestRun.finishedAt} />
          </>
        ) : isUnread(project) ? (
          'Nothing is known'
        ) : (
          'No run yet'
        )}
        {notes.map((note) => (note ? ` · ${note}` : ''))}
      </small>
    </a>
  );
}
