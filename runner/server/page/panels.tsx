import { useState } from 'preact/hooks';
import type { FleetView } from '../../fleet/roster.ts';
import { type Alert, type AlertType, isIncomplete } from '../../health/alert.ts';
import type { ProjectStatus, RunSummary, Scope } from '../../health/types.ts';
import { Empty, Panel } from '../../reports/components/layout.tsx';
import { Pill, StatusIcon } from '../../reports/components/marks.tsx';
import { scopeLabel } from '../../reports/components/project.tsx';
import { RunEntry } from '../../reports/components/runs.tsx';
import type { Tone } from '../../reports/headline.ts';
import { groupBy } from '../../values/grouping.ts';
import { plural, visible } from '../../values/plain-text.ts';
import { shortList } from '../../values/shorten.ts';
import { scopeQuery, useLoaded } from './api.ts';
import { linkTo } from './location.ts';
import { Ago } from './time.tsx';

const shownAtFirst = 5;
const pageOfRuns = 20;

const More = ({ onClick, children }: { onClick: () => void; children: string }) => (
  <button type="button" class="more" onClick={onClick}>
    {children}
  </button>
);

const runsPath = (scope: Scope, routine = false) => `runs?${scopeQuery(scope)}&routine=${routine}&limit=${pageOfRuns}`;

export function RoutineRuns({ status }: { status: ProjectStatus }) {
  const { data } = useLoaded<RunSummary[]>(runsPath(status, true), status.version);
  return data ? (
    <RunHistory title="Other schedules and rechecks" scope={status} newest={data} first={shownAtFirst} />
  ) : null;
}

type HistoryProps = { title: string; scope: Scope; newest: RunSummary[]; first?: number };

export function RunHistory({ title, scope, newest, first = 2 * shownAtFirst }: HistoryProps) {
  const [count, setCount] = useState(first);
  return (
    <Panel title={title}>
      {newest.length === 0 && <Empty>No run has been recorded.</Empty>}
      {count < newest.length ? (
        <>
          <Runs runs={newest.slice(0, count)} />
          <More onClick={() => setCount(pageOfRuns)}>Older runs</More>
        </>
      ) : (
        <RunsAndOlder scope={scope} runs={newest} />
      )}
    </Panel>
  );
}

const Runs = ({ runs }: { runs: RunSummary[] }) => (
  <ol class="entries">
    {runs.map((run) => (
      <RunEntry key={run.runId} run={run} href={linkTo(run, run.runId)} time={<Ago time={run.finishedAt} />} />
    ))}
  </ol>
);

/** Each page of runs asks for the one after its own last, so that new runs leave no gap between them. */
function RunsAndOlder({ scope, runs }: { scope: Scope; runs: RunSummary[] }) {
  const [wanted, setWanted] = useState(false);
  const before = runs.length >= pageOfRuns && runs.at(-1);
  return (
    <>
      <Runs runs={runs} />
      {before && wanted && <OlderRuns scope={scope} before={before} />}
      {before && !wanted && <More onClick={() => setWanted(true)}>Older runs</More>}
    </>
  );
}

function OlderRuns({ scope, before }: { scope: Scope; before: RunSummary }) {
  const path = `${runsPath(scope, before.routine)}&before=${encodeURIComponent(before.runId)}`;
  const { data, error } = useLoaded<RunSummary[]>(path);
  return data ? <RunsAndOlder scope={scope} runs={data} /> : <Empty>{error ?? 'Loading…'}</Empty>;
}

const alertLooks: Record<AlertType, [Tone, string]> = {
  'went-red': ['red', 'Went red'],
  'went-green': ['green', 'Went green'],
  'failing-set-changed': ['red', 'Other tests are failing'],
  reminder: ['red', 'Not yet over'],
  flapping: ['amber', 'Flapping'],
  recovered: ['amber', 'Recovered in part'],
  crashed: ['amber', 'Crashed'],
  'went-stale': ['amber', 'Went stale'],
};

const mostNamed = 3;

const firstOf = (tests: { key: string }[]) =>
  shortList(
    tests.map(({ key }) => key),
    mostNamed,
  );

export function Alerts({ alerts }: { alerts: Alert[] }) {
  const [all, setAll] = useState(false);
  // What a channel has missed no longer matters once it has had a later alert.
  const waiting = ({ id, deliveries }: Alert) =>
    deliveries.filter(
      (delivery) =>
        isIncomplete(delivery) &&
        !alerts.some(
          (later) =>
            later.id > id &&
            later.deliveries.some(({ channel, state }) => channel === delivery.channel && state === 'delivered'),
        ),
    );
  const shown = alerts.toReversed().filter((alert, index) => all || index < shownAtFirst || waiting(alert).length > 0);
  return (
    <Panel title="Alerts">
      {alerts.length === 0 && <Empty>Nothing has been announced.</Empty>}
      <ol class="entries">
        {shown.map((alert) => (
          <AlertEntry key={alert.id} alert={alert} waiting={waiting(alert)} />
        ))}
      </ol>
      {shown.length < alerts.length && <More onClick={() => setAll(true)}>Older alerts</More>}
    </Panel>
  );
}

function AlertEntry({ alert, waiting }: { alert: Alert; waiting: Alert['deliveries'] }) {
  const { type, failing, cause, unchecked = [], at } = alert;
  const [tone, words] = alertLooks[type];
  const keys = `${tone === 'red' ? '' : 'Failing: '}${shortList(failing, mostNamed)}`;
  const reasons = [...groupBy(unchecked, ({ reason }) => reason)].slice(0, mostNamed);
  return (
    <li>
      <StatusIcon of={tone} />
      <div class="what">
        {`${words} `}
        {waiting.length > 0 && <Pill tone="amber">undelivered</Pill>}
        {failing.length > 0 && <small>{visible(keys)}</small>}
        {type === 'flapping' && <small>{visible(firstOf(alert.reasons))}</small>}
        {cause && <small>{visible(cause)}</small>}
        {reasons.map(([reason, tests]) => (
          <small key={reason}>{visible(`${firstOf(tests)}: ${reason}`)}</small>
        ))}
        {waiting.map(({ channel, attempts, error }) => (
          <small key={channel}>
            {error ? `After ${plural(attempts, 'attempt')}: ${visible(error)}` : `Waiting for ${channel}`}
          </small>
        ))}
      </div>
      <small>
        <Ago time={at} />
      </small>
    </li>
  );
}

export const Fleet = ({ fleet: { workers, waitingJobs } }: { fleet: FleetView }) => (
  <Panel title={`Fleet: ${plural(workers.length, 'worker')}, ${plural(waitingJobs.length, 'waiting job')}`}>
    {workers.length === 0 && <Empty>No worker is connected, so browser tests wait.</Empty>}
    <ul class="entries scrolling">
      {workers.map(({ id, environment, seenAt, busy }) => (
        <li key={id}>
          <div class="what">
            {`${visible(id)} `}
            <Pill>{busy ? 'working' : 'idle'}</Pill>
            <small>Worker for {visible(environment)}</small>
          </div>
          <small>
            seen <Ago time={seenAt} />
          </small>
        </li>
      ))}
      {waitingJobs.map((job, index) => (
        <li key={index}>
          <div class="what">
            {job.isQuestion ? 'Question to a model ' : `Job of ${plural(job.tests, 'test')} `}
            <Pill tone="amber">waiting</Pill>
            <small>{scopeLabel(job)}</small>
          </div>
          <small>
            <Ago time={job.bookedAt} />
          </small>
        </li>
      ))}
    </ul>
  </Panel>
);
