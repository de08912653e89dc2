import type { ComponentChildren } from 'preact';
import type { ProjectSummary } from '../../health/types.ts';
import { visibleLines } from '../../reports/components/text.ts';
import { plural, visible } from '../../values/plain-text.ts';
import { linkTo } from './location.ts';
import { Ago, localText } from './time.tsx';

/** The most tests that a crash lists. */
const mostLeft = 20;

export const Notice = ({ children }: { children: ComponentChildren }) => (
  <div class="notice amber" role="status">
    {children}
  </div>
);

/** Warnings about the monitoring itself: the store, crashes, the manifest and alert delivery. */
export function ProjectNotices({ project }: { project: ProjectSummary }) {
  const { storeFailure, crashes, superseded, invalidEdit = [], alertsOff, undelivered, maintenanceUntil } = project;
  return (
    <>
      {storeFailure && (
        <Notice>
          <b>The store has failed:</b> {visible(storeFailure)}
          <p>Nothing is being recorded, and what is shown here may be out of date.</p>
        </Notice>
      )}
      {crashes.map(({ lane, at, runId, reason, left }) => (
        <Notice key={lane}>
          <b>
            <a href={linkTo(project, runId)}>{lane === 'fleet' ? 'A fleet job' : 'A run'}</a> crashed
          </b>{' '}
          <Ago time={at} />: {visible(reason)}
          {left.length > 0 && (
            <p>
              The crash lasts until {left.length < mostLeft ? 'these tests' : 'its tests, starting with these,'} have
              verdicts: {visible(left.join(', '))}
            </p>
          )}
        </Notice>
      ))}
      {superseded && (
        <Notice>
          <b>This server's manifest is not in force.</b> Another server on the store has a newer one.
        </Notice>
      )}
      {invalidEdit.length > 0 && (
        <Notice>
          <b>An edit is invalid.</b> The last good version stays in force.
          <pre>{visibleLines(invalidEdit.join('\n'))}</pre>
        </Notice>
      )}
      {alertsOff && (
        <Notice>
          <b>A channel is off:</b> {visible(alertsOff)}
        </Notice>
      )}
      {undelivered.map(({ channel, count, error }) => (
        <Notice key={channel}>
          <b>{plural(count, 'alert')} undelivered.</b> {error ? visible(error) : `Waiting for ${channel}.`}
        </Notice>
      ))}
      {maintenanceUntil && (
        <Notice>
          <b>Maintenance until {localText(maintenanceUntil)}.</b> What is still wrong then will be announced.
        </Notice>
      )}
    </>
  );
}
