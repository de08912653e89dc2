/**
 * The other tool keeps one jar of cookies, and no suite says which response fills it. Steps that seem to need each
 * other's cookies get them.
 */
import { groupBy } from '../../values/grouping.ts';
import { isStateless, signsIn, signsInWith, takesEffect } from './roles.ts';
import type { Step } from './steps.ts';
import type { Made } from './variables.ts';

/** Each step reads the cookies of the last login before it. */
export function linkSessions(steps: Step[]): void {
  const tokenGivers = new Set(
    steps.flatMap((step) => [...step.reads].filter((made) => signsInWith(step, made)).map(({ by }) => by)),
  );
  for (const scope of groupBy(steps, ({ scope }) => scope).values()) {
    let session: Made | undefined;
    for (const step of scope) {
      if (session && !isStateless(step)) step.reads.add(session);
      if (!(signsIn(step) || tokenGivers.has(step.index)) || !takesEffect(step)) continue;
      session = { by: step.index, isSession: true };
      step.makes.push(session);
    }
  }
}
