/** Why a test cannot run in an environment, and whether that is intended. */
import type { Environment, Lack } from '../../environments/environment.ts';
import { didYouMean, nearMiss } from '../../manifest-schema/suggest.ts';

export interface Skip {
  reason: string;
  /** The environment should have had what is missing, so the run is not green. */
  unexpected?: true;
}

/** Adds a reason to skip. A deliberate reason wins over an unexpected one: the test was never meant to run here. */
export function withLack(skip: Skip | undefined, lack: Lack, { optional }: Environment): Skip {
  const { name, reason, intended } = lack;
  const isChosen = intended || optional.includes(name) || optional.includes(name.replace(/\..*/s, ''));
  if (skip && !(isChosen && skip.unexpected)) return skip;
  return isChosen ? { reason } : { reason, unexpected: true };
}

/** An undeclared name is a deliberate skip, unless a declared one is so similar that it looks like a typo. */
function undeclared(name: string, declared: string[], reason: string): Lack {
  const meant = nearMiss(name, declared);
  return { name, reason: reason + didYouMean(name, meant ? [meant] : declared), intended: meant === undefined };
}

export const lackOfLabel = (label: string, { labels }: Environment) =>
  undeclared(label, labels, `the environment lacks the label "${label}"`);

export const lackOfTarget = (name: string, { targets }: Environment) =>
  undeclared(name, [...targets.keys()], `the environment has no target "${name}"`);

export const noTargetAt = (url: URL) => `the environment has no target on the origin ${url.origin}`;

/** Unexpected if a target's URL is missing, since that target might have been on this origin. */
export function lackOfOrigin(url: URL, types: string[], environment: Environment): Lack {
  const lacking = [...environment.targets.values()]
    .flatMap(({ type, url, lacks }) => (types.includes(type) && url === '' && lacks.anything) || [])
    .find((lack) => withLack(undefined, lack, environment).unexpected);
  return lacking
    ? { ...lacking, reason: `${noTargetAt(url)}, and ${lacking.reason}` }
    : { name: url.origin, reason: noTargetAt(url), intended: true };
}
