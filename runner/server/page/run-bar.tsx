import type { ActiveRun, ProjectSummary } from '../../health/types.ts';
import { Facts } from '../../reports/components/layout.tsx';
import { CountList, Pill, StatusIcon } from '../../reports/components/marks.tsx';
import { runName } from '../../reports/components/runs.tsx';
import { countText, revisionText } from '../../reports/components/text.ts';
import { runDurationMs, toneOf } from '../../reports/headline.ts';
import { formatDuration } from '../../values/duration.ts';
import { linkTo } from './location.ts';
import { useRunRequest } from './run-button.tsx';
import { Ago, spanText, TimeSpan } from './time.tsx';

export function RunBar({ project, offline }: { project: ProjectSummary; offline?: string }) {
  const { latestRun: run, watchdog, activeRuns, runnable } = project;
  const { asking, refusal, ask } = useRunRequest(project);
  const busy = asking || Boolean(offline) || activeRuns.some(({ trigger }) => trigger === 'manual');
  return (
    <section class="card toolbar" aria-label="Runs">
      <Facts
        of={{
          'Latest run': run ? (
            <a class="marked" href={linkTo(project, run.runId)}>
              <StatusIcon of={toneOf(run.exitCode)} />
              <Ago time={run.finishedAt} />
              {run.imported && <Pill>imported</Pill>}
              {run.crashed && <Pill tone="amber">crashed</Pill>}
            </a>
          ) : (
            'none yet'
          ),
          Trigger: run?.trigger,
          Took: run && formatDuration(runDurationMs(run)),
          Revision: revisionText(run?.revision),
          Watchdog: runnable && <Watchdog watchdog={watchdog} />,
        }}
      />
      {runnable && (
        // Not `disabled`, which would take the keyboard's focus away.
        <button type="button" class="primary" aria-disabled={busy} onClick={busy ? undefined : ask}>
          Run all
        </button>
      )}
      {refusal && (
        <p class="notice red wide" role="alert">
          {refusal}
        </p>
      )}
      {!offline && activeRuns.map((active) => <RunProgress key={active.runId} run={active} />)}
    </section>
  );
}

function Watchdog({ watchdog }: Pick<ProjectSummary, 'watchdog'>) {
  if (!watchdog) return 'off';
  const { everyMs, nextRunAt } = watchdog;
  return (
    <>
      every {everyMs < 60_000 ? formatDuration(everyMs) : spanText(everyMs)}
      {nextRunAt && ', next in '}
      {nextRunAt && <TimeSpan time={nextRunAt} />}
    </>
  );
}

export function RunProgress({ run: { status, trigger, total, summary } }: { run: ActiveRun }) {
  const isCounting = status === 'running' && total > 0;
  return (
    <div class={`progress wide ${summary.failed + summary.error > 0 ? 'red' : ''}`}>
      <span>
        <b>{status === 'queued' ? 'Queued' : 'Running'}</b>
        {isCounting && ` ${countText(summary.total)} of ${countText(total)}`} <small>{runName({ trigger })}</small>
      </span>
      <CountList summary={summary} />
      <progress aria-label="Tests finished" max={total || 1} value={summary.total} />
    </div>
  );
}
