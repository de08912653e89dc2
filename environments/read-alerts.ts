import type { ChannelCheck, ChannelFormat } from '../kinds/definition.ts';
import type { ChannelDescription } from '../manifest-schema/formats/environment.ts';
import { sha256 } from '../manifest-schema/hash.ts';
import type { EnvironmentFile, PathSegments } from '../manifest-schema/types.ts';
import type { AlertSettings, Channel } from './environment.ts';
import type { Resolver } from './resolver.ts';

export async function readAlerts(
  { alerts: written = {} }: EnvironmentFile,
  formats: ChannelFormat[],
  resolver: Resolver,
): Promise<AlertSettings> {
  const statusUrl = resolver.fill(written.statusUrl, ['alerts', 'statusUrl']).value?.trim() || undefined;
  if (statusUrl) resolver.checkHttpUrl(statusUrl, ['alerts', 'statusUrl']);
  const { failAfter = 1, recoverAfter = 1, remindEvery, maintenance } = written;
  return {
    ...readChannels(written, formats, resolver),
    ...{ statusUrl, failAfter, recoverAfter },
    remindEveryMs: resolver.period(remindEvery, ['alerts', 'remindEvery']),
    maintenance: maintenance ? (await import('./maintenance.ts')).readMaintenance(maintenance, resolver) : [],
  };
}

type Place = (field: string) => PathSegments;

function readChannels(
  { slackWebhook: url, channels: listed = [] }: NonNullable<EnvironmentFile['alerts']>,
  formats: ChannelFormat[],
  resolver: Resolver,
): Pick<AlertSettings, 'channels' | 'off'> {
  const written = listed.map((one, index): [ChannelDescription, Place] => [
    one,
    (field) => ['alerts', 'channels', index, field],
  ]);
  if (url !== undefined) written.unshift([{ type: 'slack', url }, () => ['alerts', 'slackWebhook']]);
  const channels: Channel[] = [];
  const lacks: string[] = [];
  const seen = new Set<string>();
  for (const [index, [{ type, requirements, tags, ...fields }, at]] of written.entries()) {
    const format = formats.find((one) => one.type === type) as ChannelFormat;
    const alike = written.filter(([other]) => other.type === type);
    const name = alike.length > 1 ? `${format.name} ${alike.findIndex(([, other]) => other === at) + 1}` : format.name;
    const settings: Channel['settings'] = {};
    let lack: string | undefined;
    for (const [field, text] of Object.entries(fields)) {
      const { value, unset } = resolver.fill(text, at(field));
      settings[field] = typeof value === 'string' ? value.trim() : value;
      lack ??= unset?.reason;
    }
    if (lack) lacks.push(`the ${name} ${index === 0 && url ? 'webhook' : 'channel'} has no value: ${lack}`);
    // An empty default turns a channel off on purpose.
    if (lack || format.fields.required?.some((field) => settings[field] === '')) continue;
    const destination = format.read(settings, checkOf(resolver, at));
    const whole = JSON.stringify([type, settings, requirements, tags]);
    // A channel that is listed twice gets each alert once.
    if (seen.has(whole)) continue;
    seen.add(whole);
    const idOf = (...parts: unknown[]) => `${type}-${sha256(JSON.stringify(parts)).slice(0, 8)}`;
    // `slackWebhook` has a fixed id, because the machines that share a store may each give it a different URL.
    const ids = [index === 0 && url ? type : idOf(destination), idOf(destination, requirements, tags)];
    const id = ids.find((one) => !channels.some((other) => other.id === one)) ?? idOf(whole);
    channels.push({ id, type, name, hasIncidents: format.hasIncidents, requirements, tags, settings });
  }
  const who = channels.length > 0 ? 'somebody will not' : 'nobody will';
  return { channels, off: lacks.length > 0 ? `${who} be alerted, as ${lacks.join(', and ')}` : undefined };
}

const checkOf = (resolver: Resolver, at: Place): ChannelCheck => ({
  report: (field, message) => resolver.report(at(field), message),
  keepSecret: (value) => resolver.keepSecret(value),
  webhook: (field, url) => resolver.webhook(url, at(field)),
});
