/** Checks the fields of channels, and makes their secrets known. No message quotes a field. */
import { unescape as percentDecode } from 'node:querystring';
import { credentialsInHeader } from '../../environments/read-auth.ts';
import type { ChannelCheck } from '../../kinds/definition.ts';
import { isSensitiveName } from '../../manifest-schema/secret-names.ts';

export function readPagerDuty({ routingKey, url }: { routingKey: string; url?: string }, check: ChannelCheck): string {
  check.keepSecret(routingKey);
  // PagerDuty's own addresses are public, so an archive may hold them.
  if (url && !/^https:\/\/events\.(eu\.)?pagerduty\.com\/v2\/enqueue$/.test(url)) check.webhook('url', url);
  return routingKey;
}

export function readWebhook(
  { url, headers = {} }: { url: string; headers?: Record<string, string> },
  check: ChannelCheck,
): string {
  for (const [name, value] of Object.entries(headers)) {
    if (isSensitiveName(name, 'header')) for (const part of credentialsInHeader(value)) check.keepSecret(part);
    if (!/^[\w!#$%&'*+.^`|~-]+$/.test(name)) check.report('headers', `"${name}" cannot be the name of a header`);
    if (/[\r\n\0]/.test(value.trim())) check.report('headers', `the value of the header "${name}" holds a line break`);
  }
  // Other headers may choose the recipient, so they help to identify the channel. A credential can change, so it does not.
  const routing = Object.entries(headers).filter(([name]) => !isSensitiveName(name, 'header'));
  return [check.webhook('url', url), ...routing.sort()].join('\n');
}

const address = String.raw`[^\s\p{Cc}@<>(),;:"\\]+@[^\s\p{Cc}@<>(),;:"\\]+`;
const mailbox = String.raw`^(${address}|([^\p{Cc}@<>(),;:"]*|"[^\p{Cc}"\\]*" *)<${address}>)$`;
const isMailbox = (text: string) => new RegExp(mailbox, 'u').test(text.trim());

export function readEmail({ url, from, to }: { url: string; from: string; to: string[] }, check: ChannelCheck): string {
  const server = URL.parse(url);
  check.keepSecret(url);
  if (server?.password) {
    const password = percentDecode(server.password);
    check.keepSecret(password);
    // As AUTH PLAIN sends it, which a server may repeat in its refusal.
    check.keepSecret(Buffer.from(`\0${percentDecode(server.username)}\0${password}`).toString('base64'));
  }
  if (!server?.hostname || !/^smtps?:$/.test(server.protocol) || /[^/]/.test(server.pathname) || server.hash) {
    const form = 'smtp://USER:PASSWORD@HOST:PORT or smtps://…, with signs in the user and password percent-encoded';
    check.report('url', `"url" must be ${form}`);
  } else if (server.search) check.report('url', '"url" takes no options after "?"');
  else if (!server.username !== !server.password) check.report('url', '"url" needs a user and a password, or neither');
  const example = 'such as ops@example.com or Ops <ops@example.com>';
  if (!isMailbox(from)) check.report('from', `"from" must be one address, ${example}`);
  if (!to.every(isMailbox)) check.report('to', `each item of "to" must be one address, ${example}`);
  return JSON.stringify([server?.host, to.toSorted()]);
}
