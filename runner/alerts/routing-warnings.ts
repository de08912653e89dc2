import type { Recipient } from '../../environments/environment.ts';
import { didYouMean } from '../../manifest-schema/suggest.ts';
import type { Test } from '../../manifest-schema/types.ts';
import { hears } from '../health/audience.ts';
import { plural } from '../values/plain-text.ts';
import { shortList } from '../values/shorten.ts';

/** Where the channels' requirements and tags would leave a failure unheard. */
export function routingWarnings(channels: Recipient[], tests: Test[]): string[] {
  const requirements = new Set(tests.map(({ requirement }) => requirement));
  const tags = new Set(tests.flatMap((test) => test.tags ?? []));
  const warnings = channels.flatMap((channel) => {
    const unknown = (noun: string, known: Set<string>, names: string[] = []) =>
      names
        .filter((name) => !known.has(name))
        .map((name) => `${channel.name} hears of the ${noun} "${name}", which no test has${didYouMean(name, known)}`);
    return [...unknown('requirement', requirements, channel.requirements), ...unknown('tag', tags, channel.tags)];
  });
  const unheard = tests.filter((test) => test.enabled !== false && !channels.some((channel) => hears(channel, test)));
  if (channels.length === 0 || unheard.length === 0) return warnings;
  const keys = unheard.map(({ key }) => key);
  return [...warnings, `no channel hears of ${plural(unheard.length, 'test')}: ${shortList(keys, 5)}`];
}
