import type { ComponentChildren } from 'preact';
import { isRed } from '../../../manifest-schema/summary.ts';
import { classifications } from '../../../manifest-schema/vocabulary.ts';
import type { ProjectStatus, RunSummary } from '../../health/types.ts';
import { groupBy } from '../../values/grouping.ts';
import { plural, visible } from '../../values/plain-text.ts';
import { RegressionSince } from '../components/classification.tsx';
import { VerdictBars } from '../components/history.tsx';
import { Banner, Empty, Panel, TopBar } from '../components/layout.tsx';
import { Pill, StatusIcon } from '../components/marks.tsx';
import { causesOf, projectHeadline, scopeLabel } from '../components/project.tsx';
import { RunEntry } from '../components/runs.tsx';
import { stateOf } from '../components/tests.tsx';
import { countText, utcText } from '../components/text.ts';
import { toneOf } from '../headline.ts';
import { htmlFile } from '../html/file.tsx';
import type { FailureSummary } from './findings.ts';
import { runPage, testLink } from './links.ts';
import { type PlannedRun, PlansPanel } from './plans-panel.tsx';

const mostEntries = 200;

/** `named` has the keys of its first failures and flaky passes, and `unnamed` counts the rest. */
type ShownRun = RunSummary & PlannedRun & { named: string[]; unnamed: number };

export interface ProjectHistory {
  status: ProjectStatus;
  /** Newest first. */
  runs: ShownRun[];
  findings: FailureSummary[];
  /** The ids of the runs that have a page. */
  pages: Set<string>;
}

export const renderIndex = (projects: ProjectHistory[], now: string) =>
  htmlFile(
    'Verdict dashboard',
    <>
      <TopBar>Dashboard, as of {utcText(now)}</TopBar>
      {/* What is not green comes first, so that the top of the page cannot hide it. */}
      <main>{projects.toSorted((a, b) => Number(isGreen(a)) - Number(isGreen(b))).map(Project)}</main>
    </>,
  );

const isGreen = ({ status }: ProjectHistory) => projectHeadline(status).tone === 'green';

function Project({ status, runs, findings, pages }: ProjectHistory) {
  const { tone, word } = projectHeadline(status);
  const causes = causesOf(status);
  const classified = groupBy(findings, (finding) => finding.classification);
  const linkOf = (key: string, runId?: string) => (runId && pages.has(runId) ? testLink(runId, key) : undefined);
  const failing = findings.flatMap(({ now, classification }): Entry[] => {
    if (!now || !isRed(now.verdict)) return [];
    // Outages are left out of a test's history, but a current one should be shown.
    const note = now.classification === 'environment-failure' ? now.classification : classification;
    return [{ ...now, now, reason: now.message, note }];
  });
  const unchecked = status.tests
    .filter((test) => test.unchecked)
    .map((now): Entry => ({ ...now, now, reason: now.unchecked }));
  const entryOf = (finding: FailureSummary): Entry => {
    const { key, count, finishedAt, regression } = finding;
    const last = finishedAt ? `, last at ${utcText(finishedAt)}` : '';
    return {
      ...finding,
      note: `in ${count} of ${plural(runs.length, 'run')}${last}`,
      since: regression && (
        <RegressionSince regression={regression} linkOf={(runId) => linkOf(key, runId)} timeText={utcText} />
      ),
    };
  };
  const regressions = classified.get('confirmed-regression') ?? [];
  const flaky = classified.get('likely-flaky') ?? [];
  return (
    <section class={`project stack ${status.stale || status.crashed ? 'unsure' : ''}`}>
      <Banner tone={tone} word={word} subject={scopeLabel(status)} summary={status.counts}>
        {causes && <p>{causes}</p>}
        {status.since && !status.stale && <p>since {utcText(status.since)}</p>}
        {status.latestRun && <p>Last heard of at {utcText(status.latestRun.finishedAt)}</p>}
        {status.crashes.map(({ lane, reason }) => (
          <p key={lane}>{visible(reason)}</p>
        ))}
      </Banner>
      <div class="columns">
        <div class="stack">
          <Panel title={`History: the last ${plural(runs.length, 'run')}`}>
            <RunChart runs={runs} />
          </Panel>
          <Tests title="Failing now" entries={failing} linkOf={linkOf} />
          {unchecked.length > 0 && <Tests title="Unchecked tests" entries={unchecked} linkOf={linkOf} />}
          <Tests title="Regressions" entries={regressions.map(entryOf)} linkOf={linkOf} />
          <Tests title="Flaky tests" entries={flaky.map(entryOf)} linkOf={linkOf} />
        </div>
        <div class="stack">
          <Classifications classified={classified} />
          <PlansPanel runs={runs} />
          <Panel title="Runs">
            <ol class="entries">
              {runs.map((run) => (
                <RunEntry key={run.runId} run={run} href={runPage(run.runId)}>
                  <small>{utcText(run.finishedAt)}</small>
                  <BundleLinks run={run} />
                </RunEntry>
              ))}
            </ol>
          </Panel>
        </div>
      </div>
    </section>
  );
}

/** A column for each run, oldest first, in its verdict's colour. Its height is its number of tests, and its solid part the failures. */
function RunChart({ runs }: { runs: RunSummary[] }) {
  const slots = Math.max(30, runs.length);
  const tallest = Math.max(1, ...runs.map((run) => run.summary.total));
  const height = (count: number) => Math.max(4, (100 * count) / tallest);
  return (
    <svg class="chart" viewBox={`0 0 ${slots * 10} 100`} preserveAspectRatio="none">
      <title>Runs, oldest first</title>
      {runs.map(({ runId, summary, exitCode, why, finishedAt }, age) => {
        const red = summary.failed + summary.error;
        const column = (count: number) => `M${(slots - age) * 10 - 9} 100v${-height(count).toFixed(1)}h8V100z`;
        return (
          <a key={runId} href={runPage(runId)} class={toneOf(exitCode)}>
            <title>{`${utcText(finishedAt)}: ${visible(why)}`}</title>
            <path class="whole" d={column(summary.total)} />
            {red > 0 && <path d={column(red)} />}
          </a>
        );
      })}
    </svg>
  );
}

interface Entry extends Pick<FailureSummary, 'key' | 'name' | 'runId' | 'reason' | 'now'> {
  note?: string;
  since?: ComponentChildren;
}

interface TestsProps {
  title: string;
  entries: Entry[];
  linkOf: (key: string, runId?: string) => string | undefined;
}

const Tests = ({ title, entries, linkOf }: TestsProps) => (
  <Panel title={`${title} (${countText(entries.length)})`}>
    <ul class="entries">
      {entries.slice(0, mostEntries).map((entry) => (
        <TestEntry key={entry.key} entry={entry} href={linkOf(entry.key, entry.runId)} />
      ))}
    </ul>
    {entries.length > mostEntries && <Empty>and {countText(entries.length - mostEntries)} more</Empty>}
  </Panel>
);

function TestEntry({ entry: { key, name, reason, note, since, now }, href }: { entry: Entry; href?: string }) {
  const state = now ? stateOf(now) : 'skipped';
  return (
    <li>
      <StatusIcon of={state} />
      <div class="what">
        {href ? <a href={href}>{visible(name)}</a> : visible(name)} <small class="inline">{visible(key)} </small>
        {state === 'passed' && <Pill>passes now</Pill>}
        <small>{visible(reason ?? '')}</small>
        <small>{note}</small>
        {since && <small>{since}</small>}
      </div>
      {now && <VerdictBars verdicts={now.recent.map(([, verdict]) => verdict)} />}
    </li>
  );
}

const Classifications = ({ classified }: { classified: Map<string, FailureSummary[]> }) => (
  <Panel title="Failures by classification">
    <ul class="entries">
      {classifications.map((name) => (
        <li key={name}>
          <span class="what">{name} </span>
          {classified.has(name) ? <b>{countText(classified.get(name)?.length ?? 0)}</b> : <small>0</small>}
        </li>
      ))}
    </ul>
  </Panel>
);

const BundleLinks = ({ run: { runId, named, unnamed } }: { run: ShownRun }) => (
  <small class="links">
    {named.map((key) => (
      <a key={key} href={testLink(runId, key)}>
        {`${visible(key)} `}
      </a>
    ))}
    {unnamed > 0 && `and ${countText(unnamed)} more`}
  </small>
);
