import { sha256 } from '../../../manifest-schema/hash.ts';
import { isRed } from '../../../manifest-schema/summary.ts';
import type { Classification } from '../../../manifest-schema/types.ts';
import type { RunSummary, TestStatus } from '../../health/views.ts';
import { Strip } from '../components/history.tsx';
import { Banner, Empty, Panel, TopBar } from '../components/layout.tsx';
import { Mark, Tag } from '../components/marks.tsx';
import { projectStanding, scopeLabel } from '../components/project.tsx';
import { RunEntry } from '../components/runs.tsx';
import { anchorOf } from '../components/tests.tsx';
import { countText, utcText } from '../components/text.ts';
import { groupBy } from '../grouping.ts';
import { htmlFile } from '../html/file.tsx';
import { plural, visible } from '../plain-text.ts';
import { toneOf } from '../standing.ts';
import { countByClassification, type Finding, type ProjectHistory, testsClassified } from './findings.ts';

const most = { entries: 200, linksOfRun: 20 };

/** By hash, because an imported run's id may be any text. */
export const runPage = (runId: string) => `runs/${sha256(runId).slice(0, 20)}.html`;
const bundleLink = ({ runId = '', key }: { runId?: string; key: string }) => `${runPage(runId)}#${anchorOf(key)}`;

export const renderIndex = (projects: ProjectHistory[], now: string) =>
  htmlFile(
    'Verdict dashboard',
    <>
      <TopBar>Dashboard, as of {utcText(now)}</TopBar>
      {/* What is not green comes first, so that the top of the page cannot hide it. */}
      <main>{projects.toSorted((a, b) => Number(isGreen(a)) - Number(isGreen(b))).map(Project)}</main>
    </>,
  );

const isGreen = ({ status }: ProjectHistory) => projectStanding(status).tone === 'green';

function Project({ status, runs, findings }: ProjectHistory) {
  const { tone, word } = projectStanding(status);
  const tests = new Map(status.tests.map((test) => [test.key, test]));
  const byRun = groupBy(findings, (finding) => finding.runId);
  const failing = status.tests.filter(({ verdict }) => isRed(verdict));
  const classified = (classification: Classification) =>
    testsClassified(findings, classification).map(({ count, ...finding }) => ({
      ...finding,
      now: tests.get(finding.key),
      note: `in ${count} of ${plural(runs.length, 'run')}, last at ${utcText(finding.finishedAt)}`,
    }));
  return (
    <section class={`project stack ${status.stale || status.crashed ? 'unsure' : ''}`}>
      <Banner tone={tone} word={word} subject={scopeLabel(status)} summary={status.counts}>
        {status.since && !status.stale && <p>since {utcText(status.since)}</p>}
        {status.crashes.map(({ lane, reason }) => (
          <p key={lane}>{visible(reason)}</p>
        ))}
      </Banner>
      <div class="columns">
        <div class="stack">
          <Panel title={`History: the last ${plural(runs.length, 'run')}`}>
            <RunChart runs={runs} />
          </Panel>
          <Tests
            title="Failing now"
            entries={failing.map((test) => ({ ...test, now: test, reason: test.message, note: test.classification }))}
          />
          <Tests title="Regressions" entries={classified('confirmed-regression')} />
          <Tests title="Flaky tests" entries={classified('likely-flaky')} />
        </div>
        <div class="stack">
          <Classifications findings={findings} />
          <Panel title="Runs">
            <ol class="entries">
              {runs.map((run) => (
                <RunEntry key={run.runId} run={run} href={runPage(run.runId)}>
                  <small>{utcText(run.finishedAt)}</small>
                  <BundleLinks findings={byRun.get(run.runId) ?? []} />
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

interface Entry {
  key: string;
  name: string;
  runId?: string;
  reason?: string;
  note?: string;
  /** The test as it stands, unless it has been retired. */
  now?: TestStatus;
}

const Tests = ({ title, entries }: { title: string; entries: Entry[] }) => (
  <Panel title={`${title} (${countText(entries.length)})`}>
    <ul class="entries">
      {entries.slice(0, most.entries).map((entry) => (
        <li key={entry.key}>
          <Mark of={entry.now?.verdict ?? 'skipped'} />
          <div class="what">
            <a href={bundleLink(entry)}>{visible(entry.name)}</a> <small class="inline">{visible(entry.key)} </small>
            {entry.now?.verdict === 'passed' && <Tag>passes now</Tag>}
            <small>{visible(entry.reason ?? '')}</small>
            <small>{entry.note}</small>
          </div>
          {entry.now && <Strip verdicts={entry.now.recent.map(([, verdict]) => verdict)} />}
        </li>
      ))}
    </ul>
    {entries.length > most.entries && (
      <Empty>{countText(entries.length - most.entries)} more are on their runs' pages.</Empty>
    )}
  </Panel>
);

const Classifications = ({ findings }: { findings: Finding[] }) => (
  <Panel title="Failures by classification">
    <ul class="entries">
      {countByClassification(findings).map(([classification, count]) => (
        <li key={classification}>
          <span class="what">{classification} </span>
          {count > 0 ? <b>{countText(count)}</b> : <small>0</small>}
        </li>
      ))}
    </ul>
  </Panel>
);

const BundleLinks = ({ findings }: { findings: Finding[] }) => (
  <small class="links">
    {findings.slice(0, most.linksOfRun).map((finding) => (
      <a key={finding.key} href={bundleLink(finding)}>
        {`${visible(finding.key)} `}
      </a>
    ))}
    {findings.length > most.linksOfRun && `and ${countText(findings.length - most.linksOfRun)} more`}
  </small>
);
