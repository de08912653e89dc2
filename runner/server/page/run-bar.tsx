import type { ActiveRun, ProjectSummary } from '../../health/types.ts';
import { Facts } from '../../reports/components/layout.tsx';
import { Counts, Mark, Tag } from '../../reports/components/marks.tsx';
import { runName } from '../../reports/components/runs.tsx';
import { countText, revisionText } from '../../reports/components/text.ts';
import { runDurationMs, toneOf } from '../../reports/headline.ts';
import { formatDuration } from '../../values/duration.ts';
import { linkTo } from './place.ts';
import { useRunRequest } from './run-button.tsx';
import { Ago, Span, spanText } from './time.tsx';

/** The latest run, the next, those under way, and the button that starts one. */
export function RunBar({ project, lost }: { project: ProjectSummary; lost?: string }) {
  const { latestRun: run, watchdog, activeRuns, runnable } = project;
  const { asking, refusal, ask } = useRunRequest(project);
  const busy = asking || Boolean(lost) || activeRuns.some(({ trigger }) => trigger === 'manual');
  return (
    <section class="card toolbar" aria-label="Runs">
      <Facts
        of={{
          'Latest run': run ? (
            <a class="marked" href={linkTo(project, run.runId)}>
              <Mark of={toneOf(run.exitCode)} />
              <Ago time={run.finishedAt} />
              {run.imported && <Tag>imported</Tag>}
              {run.crashed && <Tag tone="amber">crashed</Tag>}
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
      {!lost && activeRuns.map((active) => <Progress key={active.runId} run={active} />)}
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
      {nextRunAt && <Span time={nextRunAt} />}
    </>
  );
}

export function Progress({ run: { status, trigger, total, summary } }: { run: ActiveRun }) {
  const isCounting = status === 'running' && total > 0;
  return (
    <div class={`progress wide ${summary.failed + summary.error > 0 ? 'red' : ''}`}>
      <span>
        <b>{status === 'queued' ? 'Queued' : 'Running'}</b>
        {isCounting && ` ${countText(summary.total)} of ${countText(total)}`} <small>{runName({ trigger })}</small>
      </span>
      <Counts summary={summary} />
      <progress aria-label="Tests finished" max={total || 1} value={summary.total} />
    </div>
  );
}
