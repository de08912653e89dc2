import { shortened } from '../values/shorten.ts';
import type { Sending } from './channels.ts';
import { post } from './post.ts';
import { linesOf, type Outgoing, type Wording, wordingOf } from './wording.ts';

/** Slack's limit on the text of one section. */
const longestText = 3000;
const entities: Record<string, string> = { '&': '&amp;', '<': '&lt;', '>': '&gt;' };
const escaped = (text: string) => text.replace(/[&<>]/g, (sign) => entities[sign] ?? sign);

/** A text that has at most `most` characters once it is escaped. */
function within(text: string, most: number): string {
  let room = most;
  while (escaped(shortened(text, room)).length > most) room = Math.floor(room * 0.8);
  return shortened(text, room);
}

function textOf({ headline, notes, ...rest }: Wording): string {
  const short = { ...rest, headline: within(headline, 1000), notes: notes.map((note) => within(note, 300)) };
  return escaped(linesOf(short).join('\n'));
}

/** The body of a request to an incoming webhook. Slack's markup is off, so users' text stays text. */
export function format(message: Outgoing, statusUrl?: string) {
  const text = textOf(wordingOf(message, statusUrl, (wording) => textOf(wording).length <= longestText));
  return { text, mrkdwn: false, unfurl_links: false, unfurl_media: false };
}

/** Slack explains in one word, such as no_service. */
const explain = (body: string) => /^[a-z_]{1,40}$/.exec(body)?.[0];

export const send = (message: Outgoing, sending: Sending<{ url: string }>) =>
  post(sending.channel.settings.url, format(message, sending.environment.alerts.statusUrl), sending, { explain });
