import { fieldsOf } from '../values/values.ts';
import type { Sending } from './channels.ts';
import { jsonFieldsIn, post } from './post.ts';
import { type Outgoing, type Wording, wordingOf } from './wording.ts';

/** Teams refuses a message of about 28 KB, which includes what it adds to the card. */
const mostBytes = 20_000;

const opening = (url: string) => ({ type: 'Action.OpenUrl', url });

/** Unlike a TextBlock, a TextRun is not Markdown. It does fill in `{{DATE(…)}}`, so a zero-width space parts the braces. */
const paragraph = (text: string, style: object = {}, spacing = 'Default') => ({
  type: 'RichTextBlock',
  spacing,
  inlines: [{ type: 'TextRun', text: text.replace(/\{(?=\{)/g, '{\u200b'), ...style }],
});

/** A mention needs an entity in the card, and this has none. */
function bodyOf({ headline, items, notes, statusUrl }: Wording) {
  const body = [
    paragraph(headline, { weight: 'Bolder', size: 'Medium' }),
    ...items.flatMap(({ line, details, link }) => [
      paragraph(line),
      ...details.map((detail) => paragraph(detail, { isSubtle: true }, 'None')),
      ...(link ? [paragraph('Open the test', { color: 'Accent', selectAction: opening(link) }, 'None')] : []),
    ]),
    ...notes.map((note) => paragraph(note)),
  ];
  const content = {
    ...{ $schema: 'http://adaptivecards.io/schemas/adaptive-card.json', type: 'AdaptiveCard', version: '1.2' },
    ...{ msteams: { width: 'Full' }, body },
    actions: statusUrl ? [{ ...opening(statusUrl), title: 'Status page' }] : [],
  };
  const card = { contentType: 'application/vnd.microsoft.card.adaptive', contentUrl: null, content };
  return { type: 'message', attachments: [card] };
}

const fits = (wording: Wording) => Buffer.byteLength(JSON.stringify(bodyOf(wording))) <= mostBytes;

/** The body of a request to a Workflows webhook. */
export const format = (message: Outgoing, statusUrl?: string) => bodyOf(wordingOf(message, statusUrl, fits));

const explain = (body: string) => fieldsOf(jsonFieldsIn(body).error).code;

export const send = (message: Outgoing, sending: Sending<{ url: string }>) =>
  post(sending.channel.settings.url, format(message, sending.environment.alerts.statusUrl), sending, { explain });
