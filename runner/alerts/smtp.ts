/** One SMTP conversation. It uses nodemailer's connection and not its transports, which take options from a URL. */
import { unescape as percentDecode } from 'node:querystring';
import SMTPConnection from 'nodemailer/lib/smtp-connection';
import { isLoopback, withoutBrackets } from '../network/address.ts';
import { dial } from '../network/dial.ts';
import { networkError } from '../network/errors.ts';
import { type Cancellation, TimedOut } from '../process/cancellation.ts';

export type SmtpError = SMTPConnection.SMTPError;

export async function submit(
  url: URL,
  envelope: SMTPConnection.Envelope,
  content: Buffer,
  limit: Cancellation,
): Promise<SMTPConnection.SentMessageInfo> {
  const host = withoutBrackets(url.hostname);
  const secure = url.protocol === 'smtps:';
  const port = Number(url.port) || (secure ? 465 : 587);
  const login = url.username ? { user: percentDecode(url.username), pass: percentDecode(url.password) } : undefined;
  const isLocal = isLoopback(host);
  const socket = await dial(host, port, limit).catch((error) => {
    throw error instanceof TimedOut ? error : networkError(error, 'the mail server');
  });
  const connection = new SMTPConnection({
    ...{ connection: socket, host, port, secure },
    requireTLS: login !== undefined && !isLocal,
    // On loopback even no encryption is accepted, so a local relay's self-signed certificate is too.
    tls: { rejectUnauthorized: secure || !isLocal },
  });
  const sent = new Promise<SMTPConnection.SentMessageInfo>((resolve, reject) => {
    const transmit = () =>
      connection.send(envelope, content, (error, info) => (error || !info ? reject(error) : resolve(info)));
    connection.on('error', reject).on('end', () => reject(new Error('the mail server closed the connection')));
    connection.connect((error) => {
      if (error) reject(error);
      else if (login) connection.login(login, (refusal) => (refusal ? reject(refusal) : transmit()));
      else transmit();
    });
  });
  try {
    const info = await limit.race(sent);
    const ended = new Promise((resolve) => connection.once('end', resolve));
    connection.quit();
    // The message has been accepted, so a failure of QUIT does not matter.
    await limit.within(500, (brief) => brief.race(ended)).catch(() => {});
    return info;
  } finally {
    connection.close();
    socket.destroy();
  }
}
