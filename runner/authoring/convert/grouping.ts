/**
 * Decides which steps must run in one flow, and which make a fixture. The other tool ran all of them in order, so steps
 * may depend on each other through the server too. That is guessed, on the side of keeping them together.
 */
import { groupBy } from '../../values/grouping.ts';
import { isStateless, pathOf, resourceOf, signsIn, signsInWith, signsOut, takesEffect } from './roles.ts';
import type { Step } from './steps.ts';
import type { Made } from './variables.ts';

export interface Chain {
  /** Its first steps, if other chains read what they capture. */
  fixture: Step[];
  flow: Step[];
}

export const readsFrom = (step: Step, later: Step) => [...later.reads].some(({ by }) => by === step.index);

/** Whether a later step may find the server otherwise if an earlier one is left out. */
export const bearsOn = (step: Step, later: Step) =>
  readsFrom(step, later) ||
  (takesEffect(step) &&
    (Boolean(later.followsAll) ||
      signsOut(step) ||
      step.group === later.group ||
      resourceOf(step) === resourceOf(later)));

/** Each login's fixture needs the one before it, and fixtures nest only so deep. */
const mostLogins = 5;

export function chainsOf(steps: Step[]): Chain[] {
  const leaders = steps.map(({ index }) => index);
  const leaderOf = (index: number): number => {
    let leader = index;
    while (leaders[leader] !== leader) leader = leaders[leader] as number;
    leaders[index] = leader;
    return leader;
  };
  const join = (together: Step[]) => {
    const [first] = together;
    for (const { index } of together) leaders[leaderOf(index)] = leaderOf((first as Step).index);
  };
  const readers = new Map<Made, Step[]>();
  for (const step of steps) for (const made of step.reads) readers.get(made)?.push(step) ?? readers.set(made, [step]);
  const givesToken = (step: Step) =>
    signsIn(step) && step.makes.some((made) => readers.get(made)?.some((reader) => signsInWith(reader, made)));

  for (const scope of groupBy(steps, ({ scope }) => scope).values()) {
    join(scope.slice(0, scope.findLastIndex((step) => step.followsAll) + 1));
    // A wait lies between every request before it and every request after it.
    const sent = scope.filter(({ isSkipped }) => !isSkipped);
    if (sent.slice(1).some(({ spec }) => spec.delayMs)) join(sent);
    for (const alike of groupBy(scope, resourceOf).values())
      if (alike.some((step) => step.writes && !givesToken(step))) join(alike);
    const following = (some: Step[], isStart: (step: Step) => boolean) => {
      const start = some.findIndex(isStart);
      return start < 0 ? [] : some.slice(start).filter((step) => !isStateless(step));
    };
    for (const group of groupBy(scope, ({ group }) => group).values())
      join(following(group, (step) => step.writes && !givesToken(step)));
    // A login that gives no token leaves a cookie, which only its own flow has.
    const hasToken = scope.some(givesToken);
    join(following(scope, (step) => step.writes && signsIn(step) && !hasToken));
  }
  const logins = [...readers.keys()].filter(({ isSession }) => isSession);
  for (const [made, reading] of readers) {
    const maker = steps[made.by] as Step;
    if (made.isSession) {
      if (logins.length > mostLogins || reading.some(signsOut)) join([maker, ...reading]);
      continue;
    }
    const alters = (step: Step) =>
      signsOut(step) ||
      /refresh/i.test(pathOf(step)) ||
      (step.writes && pathOf(step).includes(`captured.${made.capture?.name}`));
    const others = new Set(
      reading.map(({ index }) => leaderOf(index)).filter((leader) => leader !== leaderOf(made.by)),
    );
    // Another folder's test stays under its own requirement if it needs only to be signed in.
    const isShared = others.size > 1 || (givesToken(maker) && reading.some(({ group }) => group !== maker.group));
    if (!made.capture || !isShared || reading.some(alters)) join([maker, ...reading]);
  }

  for (;;) {
    // A chain that spans a login takes it in, as its cookies must arrive at that point.
    const firsts = new Map(steps.toReversed().map(({ index }) => [leaderOf(index), index]));
    // A fixture shares only its last cookies, so it takes in what needs those of an earlier login.
    const lastLogins = new Map(
      steps
        .filter(({ makes }) => makes.some(({ isSession }) => isSession))
        .map(({ index }) => [leaderOf(index), index]),
    );
    const spanning = logins.flatMap((made) =>
      (readers.get(made) ?? [])
        .filter(({ index }) => leaderOf(index) !== leaderOf(made.by))
        .filter(
          ({ index }) => Number(firsts.get(leaderOf(index))) < made.by || lastLogins.get(leaderOf(made.by)) !== made.by,
        )
        .map((step) => [step, steps[made.by] as Step]),
    );
    for (const pair of spanning) join(pair);
    if (spanning.length > 0) continue;

    /** For each chain that has a fixture, the index of that fixture's last step. */
    const ends = new Map<number, number>();
    for (const [{ by }, reading] of readers)
      if (reading.some(({ index }) => leaderOf(index) !== leaderOf(by)))
        ends.set(leaderOf(by), Math.max(by, ends.get(leaderOf(by)) ?? 0));
    const endOf = (index: number) => ends.get(leaderOf(index)) ?? -1;
    // A fixture may read only those that end before it, so that none needs itself.
    const knot = steps
      .filter(({ index }) => index <= endOf(index))
      .flatMap((step) =>
        [...step.reads].filter(({ by }) => endOf(by) > endOf(step.index)).map(({ by }) => [step, steps[by] as Step]),
      );
    if (knot[0]) join(knot[0]);
    else
      return Array.from(groupBy(steps, ({ index }) => String(leaderOf(index))).values(), (chain) => ({
        fixture: chain.filter(({ index }) => index <= endOf(index)),
        flow: chain.filter(({ index }) => index > endOf(index)),
      }));
  }
}
