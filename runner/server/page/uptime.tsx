import type { ComponentChildren } from 'preact';
import { useContext, useState } from 'preact/hooks';
import type { ProjectSummary, Scope } from '../../health/types.ts';
import { Empty, Facts, Panel } from '../../reports/components/layout.tsx';
import { Pill, StatusIcon } from '../../reports/components/marks.tsx';
import { scopeLabel } from '../../reports/components/project.tsx';
import { defaultWindow, isWindow, type Uptime, type UptimeReport, type UptimeWindow } from '../../uptime/types.ts';
import { formatDuration } from '../../values/duration.ts';
import { plural, visible } from '../../values/plain-text.ts';
import { scopeQuery, useLoaded } from './api.ts';
import { liveHeadline } from './headline.tsx';
import { linkTo, useTab } from './location.ts';
import { Notice } from './notices.tsx';
import { Clock, localText } from './time.tsx';
import { DayBars, Legend, lengthText, Share, shareText } from './uptime-figures.tsx';

const windowNames: Record<UptimeWindow, string> = {
  '24h': '24 hours',
  '7d': '7 days',
  '30d': '30 days',
  '90d': '90 days',
};
/** Each row has a bar for every day, which makes hundreds of elements. */
const rowsAtOnce = 50;

export const uptimeLink = (scope: Scope) => `${linkTo(scope)}&view=uptime`;
const durationText = (ms: number | null) => (ms === null ? 'none' : formatDuration(ms));

type UptimeProps = { project: ProjectSummary; asked: string | null; offline?: string };

export function UptimeView({ project, asked, offline }: UptimeProps) {
  const window = asked && isWindow(asked) ? asked : defaultWindow;
  const { tone, word } = liveHeadline(project, offline);
  // The answer is large, so it is loaded once a minute and when the counts change, rather than after every run.
  const version = JSON.stringify([Math.floor(useContext(Clock) / 60_000), project.counts]);
  const { data, error } = useLoaded<UptimeReport>(
    `uptime?${scopeQuery(project)}&window=${window}&tests=false`,
    version,
  );
  const problem = offline ?? error;
  useTab(tone, `Uptime: ${scopeLabel(project)}`);
  return (
    <main class={problem ? 'unsure' : undefined}>
      <header class="uptime-head">
        <h1>Uptime of {scopeLabel(project)}</h1>
        <a class="marked" href={linkTo(project)}>
          <StatusIcon of={tone} /> Now: {word}
        </a>
        <nav aria-label="Window">
          {Object.entries(windowNames).map(([id, name]) => (
            <a key={id} href={`${uptimeLink(project)}&window=${id}`} aria-current={id === window ? 'page' : undefined}>
              {name}
            </a>
          ))}
        </nav>
      </header>
      {problem && <Notice>The uptime is out of date: {problem}.</Notice>}
      {data ? <Report report={data} /> : !problem && <Empty>Loading…</Empty>}
    </main>
  );
}

const Report = ({ report }: { report: UptimeReport }) => (
  <>
    <section class="card stack uptime-total" aria-label="Project">
      <Facts
        of={{
          Up: shareText(report),
          Down: report.downMs ? lengthText(report.downMs) : 'never',
          'Not checked': report.uncheckedMs ? lengthText(report.uncheckedMs) : 'never',
          'Median test': durationText(report.medianMs),
          '95th percentile': durationText(report.p95Ms),
        }}
      />
      <DayBars days={report.days} />
      <small class="axis">
        <span>{windowNames[report.window]} ago</span> <span>Now</span>
      </small>
      <Legend />
    </section>
    <div class="columns">
      <Panel title="Requirements">
        <WorstFirst
          of={report.requirements}
          row={(requirement) => {
            const { id, title, testCount } = requirement;
            return (
              <Row key={id} of={requirement} name={title || id} note={`${id} · ${plural(testCount, 'test')}`}>
                <Tests requirement={id} report={report} />
              </Row>
            );
          }}
        />
      </Panel>
      <Panel title="Incidents">
        {report.incidentCount > 0 ? <Incidents of={report} to={report.to} /> : <Empty>None in this time.</Empty>}
      </Panel>
    </div>
  </>
);

/** Loaded when its requirement is opened, and again whenever the report is. */
function Tests({ requirement, report }: { requirement: string; report: UptimeReport }) {
  const query = new URLSearchParams({ window: report.window, requirement });
  const { data, error } = useLoaded<UptimeReport>(`uptime?${scopeQuery(report)}&${query}`, report.to);
  if (error) return <Notice>The tests cannot be loaded: {error}.</Notice>;
  if (!data) return <Empty>Loading…</Empty>;
  return (
    <WorstFirst
      of={data.tests}
      row={(test) => (
        <Row key={test.key} of={test} name={test.name} note={`${test.key}${test.retired ? ' · retired' : ''}`}>
          {test.incidentCount > 0 ? <Incidents of={test} to={data.to} /> : <Empty>No incidents.</Empty>}
        </Row>
      )}
    />
  );
}

function WorstFirst<T extends Uptime>({ of, row }: { of: T[]; row: (item: T) => ComponentChildren }) {
  const [shown, setShown] = useState(rowsAtOnce);
  return (
    <>
      {of
        .toSorted((a, b) => b.downMs - a.downMs)
        .slice(0, shown)
        .map(row)}
      {of.length > shown && (
        <button type="button" class="more" onClick={() => setShown(shown + rowsAtOnce)}>
          Show more
        </button>
      )}
    </>
  );
}

/** Its children are drawn only while it is open, as each has a bar for every day. */
function Row({ of, name, note, children }: { of: Uptime; name: string; note: string; children: ComponentChildren }) {
  const [isOpen, setOpen] = useState(false);
  return (
    <details class="uptime-fold" onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary class="uptime-row">
        <span class="label">
          <b>{visible(name)}</b>
          <small>
            {visible(note)}
            {of.medianMs !== null && ` · median ${durationText(of.medianMs)}, p95 ${durationText(of.p95Ms)}`}
          </small>
        </span>
        <Share of={of} />
        <DayBars days={of.days} />
      </summary>
      {isOpen && children}
    </details>
  );
}

const testsNamed = 3;

const Incidents = ({ of: { incidents, incidentCount }, to }: { of: Uptime; to: string }) => (
  <ul class="entries">
    {incidents.map(({ start, end, tests, testCount, reason }) => (
      <li key={start}>
        <StatusIcon of="red" />
        <div class="what">
          <b>{localText(start)}</b> {end === null && <Pill tone="red">ongoing</Pill>}
          <p>{visible(reason)}</p>
          <small>
            {visible(tests.slice(0, testsNamed).join(', '))}
            {testCount > testsNamed && ` and ${testCount - testsNamed} more`}
          </small>
        </div>
        <small>{lengthText(Date.parse(end ?? to) - Date.parse(start))}</small>
      </li>
    ))}
    {incidentCount > incidents.length && <li>and {plural(incidentCount - incidents.length, 'earlier incident')}</li>}
  </ul>
);
