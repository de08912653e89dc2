import type { Message } from '../health/alert.ts';
import { shortened } from '../health/fold.ts';
import { plural, visible } from '../values/plain-text.ts';
import type { Sending } from './channels.ts';
import { post } from './post.ts';

/** Slack's limit on the text of one section. */
const longestText = 3000;
const entities: Record<string, string> = { '&': '&amp;', '<': '&lt;', '>': '&gt;' };
const escaped = (text: string) => text.replace(/[&<>]/g, (sign) => entities[sign] ?? sign);

/** Users' text on one line, in at most `most` characters once it is escaped. */
function inert(text: string, most: number): string {
  const line = visible(text.replace(/\s+/g, ' ')).toWellFormed();
  let room = most;
  while (escaped(shortened(line, room)).length > most) room = Math.floor(room * 0.8);
  return escaped(shortened(line, room));
}

function headline({ type, failing, cause = '' }: Message): string {
  const count = `${plural(failing.length, 'test')} failing`;
  if (type === 'crashed') return `crashed 💥 ${inert(cause, 300)}`;
  if (type === 'went-stale') return `went stale ⚠️ ${inert(cause, 300)}`;
  const why = cause && ` (${inert(cause, 300)})`;
  if (type === 'went-green') return `went green ✅${why}`;
  return (type === 'went-red' ? `went red ❌ ${count}` : `is still red ❌ now with ${count}`) + why;
}

/** The body of a request to an incoming webhook. Slack's markup is off, so users' text stays text. */
export function format(alert: Message, statusUrl?: string) {
  const lines = [`${inert(alert.environment, 150)}: ${inert(alert.project, 150)} ${headline(alert)}`];
  const link = statusUrl ? [`Status page: ${inert(statusUrl, 1000)}`] : [];
  let room = longestText - [...lines, ...link, '… and 1000000 more', ''].join('\n').length;
  const items = alert.unchecked
    ? alert.unchecked.map(({ key, reason }) => `• ${inert(key, 200)}: ${inert(reason, 200)}`)
    : alert.reasons.map(
        ({ key, requirement, message }) => `• ${inert(key, 200)} (${inert(requirement, 80)}): ${inert(message, 200)}`,
      );
  for (const line of items) {
    room -= line.length + 1;
    if (room >= 0) lines.push(line);
  }
  // The headline has counted the unchecked tests.
  const unnamed = alert.unchecked ? 0 : alert.failing.length - (lines.length - 1);
  if (unnamed > 0) lines.push(`… and ${unnamed} more`);
  return { text: [...lines, ...link].join('\n'), mrkdwn: false, unfurl_links: false, unfurl_media: false };
}

/** Slack explains in one word, such as no_service. */
const explain = (body: string) => /^[a-z_]{1,40}$/.exec(body)?.[0];

export const send = (message: Message, sending: Sending<{ url: string }>) =>
  post(sending.channel.settings.url, format(message, sending.environment.alerts.statusUrl), sending, explain);
