import { countsText, isRed } from '../../../manifest-schema/summary.ts';
import { type Alert, isIncomplete, type ScopedSilence, type Silence } from '../../health/alert.ts';
import { coverText } from '../../health/audience.ts';
import { scopeText } from '../../health/scope.ts';
import { stateWord } from '../../health/summary.ts';
import type { HealthReport, ProjectStatus } from '../../health/types.ts';
import { plural } from '../../values/plain-text.ts';
import { shortList } from '../../values/shorten.ts';
import { inert, type Style, verdictSymbol } from './style.ts';

const mostListed = 50;
const timeText = (time: string) => `${new Date(time).toISOString().slice(0, 19)}Z`;

export function renderHealth(report: HealthReport, status: ProjectStatus, style: Style): string {
  const word = stateWord(report);
  const paint = word === 'green' ? style.green : word === 'red' ? style.red : style.yellow;
  const title = style.bold(paint(word.toUpperCase()));
  if (status.version === 0 && !report.crashed)
    return `${title}  no run is recorded${report.project || report.environment ? ' under that name' : ''}\n`;

  const since = status.since && word === stateWord(status) ? `  since ${timeText(status.since)}` : '';
  const { counts } = status;
  const tally = [countsText(counts), counts.unchecked > 0 && `${counts.unchecked} unchecked`]
    .filter(Boolean)
    .join(', ');
  const lines = [`${title}  ${inert(scopeText(report))}: ${tally || 'no tests'}${style.dim(since)}`];
  for (const { lane, at, reason, left } of status.crashes) {
    lines.push(`  a ${lane} run crashed at ${timeText(at)}: ${inert(reason)}`);
    if (left.length > 0) lines.push(`    still without a verdict: ${inert(left.join(', '))}`);
  }
  if (status.silent) lines.push('  the watchdog has recorded nothing for three periods');
  if (report.stale && !status.stale) lines.push('  a pass is older than --max-age');
  const failing = status.tests.filter((test) => isRed(test.verdict));
  for (const { verdict, key, requirement, message = verdict } of failing.slice(0, mostListed))
    lines.push(`  ${verdictSymbol(verdict, style)} ${inert(key)}  ${style.dim(inert(requirement))}  ${inert(message)}`);
  if (failing.length > mostListed) lines.push(`  and ${failing.length - mostListed} more`);
  for (const { key, reason } of report.unchecked.slice(0, mostListed))
    lines.push(`  ${style.yellow('?')} ${inert(key)}  ${inert(reason)}`);
  if (report.unchecked.length > mostListed) lines.push(`  and ${report.unchecked.length - mostListed} more unchecked`);
  if (report.alertsOff) lines.push(style.yellow(`  ${inert(report.alertsOff)}`));
  for (const { channel, count, error } of status.undelivered)
    lines.push(
      style.yellow(`  ${plural(count, 'alert')} not delivered${error ? `: ${inert(error)}` : ` to ${channel}`}`),
    );
  if (status.maintenanceUntil)
    lines.push(`  messages are held for maintenance until ${timeText(status.maintenanceUntil)}`);
  for (const silence of status.silences) lines.push(`  silenced: ${silenceText(silence)}`);
  return `${lines.join('\n')}\n`;
}

const silenceText = (silence: Silence) =>
  `${inert(coverText(silence))} until ${timeText(silence.until)}: ${inert(silence.reason)}`;

export const renderSilence = (silence: ScopedSilence) =>
  `${silence.id}  ${inert(scopeText(silence))}: ${silenceText(silence)}\n`;

export function renderAlerts(alerts: Alert[], style: Style): string {
  const lines = alerts.map((alert) => {
    const { at, type, failing, reasons, unchecked, cause, deliveries } = alert;
    const isFailure = failing.length > 0 && !['crashed', 'went-stale', 'flapping'].includes(type);
    const paint = type === 'went-green' ? style.green : isFailure ? style.red : style.yellow;
    const keys = isFailure ? failing : ((type === 'flapping' ? reasons : unchecked)?.map(({ key }) => key) ?? []);
    const detail = [cause, shortList(keys, 5)].filter(Boolean).join('; ');
    const errors = deliveries.filter(isIncomplete).map(({ channel, error }) => error ?? `waiting for ${channel}`);
    const note = errors.length > 0 ? style.yellow(`  (not delivered: ${inert(errors.join('; '))})`) : '';
    return `${style.dim(timeText(at))}  ${paint(type.padEnd(19))}  ${inert(scopeText(alert))}${detail && `: ${inert(detail)}`}${note}\n`;
  });
  return lines.join('') || 'No alerts.\n';
}
