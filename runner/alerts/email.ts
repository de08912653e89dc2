import MailComposer from 'nodemailer/lib/mail-composer';
import { sha256 } from '../../manifest-schema/hash.ts';
import type { DeliveryOutcome } from '../health/alert.ts';
import { Cancellation } from '../process/cancellation.ts';
import { plural } from '../values/plain-text.ts';
import { shortened } from '../values/shorten.ts';
import type { Sending } from './channels.ts';
import { type SmtpError, submit } from './smtp.ts';
import { linesOf, type Outgoing, summaryOf, wordingOf } from './wording.ts';

type ByMail = Sending<{ url: string; from: string; to: string[] }>;

/** Plain text, so users' text stays text. Every headline has an emoji, so the subject is encoded as a whole. */
function compose(message: Outgoing, { channel, environment }: ByMail) {
  const { from, to } = channel.settings;
  const wording = wordingOf(message, environment.alerts.statusUrl);
  const [headline, ...lines] = linesOf(wording);
  // Another store gives the same ids, and mail programs drop a message whose id they have seen.
  const origin = sha256(JSON.stringify([message.project, message.environment, message.at, channel.id])).slice(0, 16);
  return new MailComposer({
    ...{ from, to, date: new Date(message.at) },
    messageId: `<verdict.${message.id}.${origin}@${from.replace(/^.*@|>$/g, '')}>`,
    subject: summaryOf(wording, 400),
    text: `${[headline, '', ...lines].join('\n')}\n`,
    headers: { 'Auto-Submitted': 'auto-generated' },
  }).compile();
}

export async function send(message: Outgoing, sending: ByMail): Promise<DeliveryOutcome> {
  const { channel, environment, answerMs } = sending;
  const shown = (text = '') => shortened(environment.secrets.redact(text).replace(/\s+/g, ' '), 300);
  try {
    const mail = compose(message, sending);
    const content = await mail.build();
    const { accepted, rejected, rejectedErrors, response } = await new Cancellation().within(
      answerMs,
      (limit) => submit(new URL(channel.settings.url), mail.getEnvelope(), content, limit),
      'sending',
    );
    if (rejected.length === 0) return { state: 'delivered', answer: shown(response) };
    // Sending it again would repeat it to those who have it, for as long as one address is wrong.
    const share = `${accepted.length} of ${plural(accepted.length + rejected.length, 'recipient')}`;
    const why = shown(`${rejected.join(', ')}: ${rejectedErrors?.[0]?.response}`);
    return { state: 'delivered', answer: shown(response), error: `${channel.name} reached ${share}, and not ${why}` };
  } catch (error) {
    const { responseCode = 0, response, message: cause, command } = error as SmtpError;
    const state = responseCode >= 500 ? 'refused' : 'pending';
    if (!responseCode) {
      const isPlain = cause.includes('wrong version number');
      const why = isPlain ? 'that port does not start with TLS; should the URL be smtp://?' : shown(cause);
      return { state, error: `${channel.name} was not reached: ${why}` };
    }
    const hint = command === 'STARTTLS' ? ' to STARTTLS, so nothing was sent' : '';
    return { state, error: `${channel.name} answered ${shown(response)}${hint}` };
  }
}
