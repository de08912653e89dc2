/** Which tests a channel hears of, and which a silence covers. */
import type { Recipient } from '../../environments/environment.ts';
import { globMatches } from '../values/glob.ts';
import type { Silence } from './alert.ts';

interface Labelled {
  key: string;
  requirement: string;
  tags?: string[];
}

/** The feed's is empty. */
export type Audience = Pick<Recipient, 'requirements' | 'tags'>;

export const hearsAll = ({ requirements, tags }: Audience) => !requirements && !tags;

export const hears = (audience: Audience, test: Labelled): boolean =>
  Boolean(
    hearsAll(audience) ||
      audience.requirements?.includes(test.requirement) ||
      audience.tags?.some((tag) => test.tags?.includes(tag)),
  );

/** As in a run's selection, a test must match one value of each list that is given. */
export const covers = ({ keys, requirements }: Pick<Silence, 'keys' | 'requirements'>, test: Labelled) =>
  (keys?.some((glob) => globMatches(glob, test.key)) ?? true) && (requirements?.includes(test.requirement) ?? true);

export const silencesAt = (silences: Silence[] | undefined, now: number) =>
  (silences ?? []).filter(({ until }) => Date.parse(until) > now);

export const coverText = ({ keys, requirements }: Silence) =>
  [keys, requirements].flatMap((list) => list?.join(', ') ?? []).join(' in ');
