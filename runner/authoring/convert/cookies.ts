/**
 * The other tool keeps one jar of cookies, and no suite says which response fills it. Steps that seem to need each
 * other's cookies get them. Where that guess is wrong, a step fails, so that no later request differs unnoticed.
 */
import type { Assertion } from '../../../manifest-schema/types.ts';
import { groupBy } from '../../values/grouping.ts';
import type { Chain } from './grouping.ts';
import { credentialsOf, isStateless, signsIn, signsInWith, takesEffect } from './roles.ts';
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

/** Those of Cloudflare and of the load balancers of AWS and Azure mean nothing to the application. */
const setsNoCookie: Assertion = {
  path: 'cookies',
  op: 'schema',
  value: { propertyNames: { pattern: '^(_+cf|AWSALB|ARRAffinity)' } },
  message: 'Later requests lack this cookie; convert again with --share-cookies',
};

const mayNeedCookies = (step: Step) => !step.spec.anonymous && !isStateless(step) && credentialsOf(step).length === 0;

/** Adds a check to each step whose cookies would not reach a later step that may need them. */
export function guardCookies(chains: Chain[]): void {
  const jars = chains.flatMap(({ fixture, flow }) => [fixture, flow]).filter((jar) => jar.length > 0);
  const jarOf = new Map(jars.flatMap((jar) => jar.map(({ index }) => [index, jar])));
  /** The jar of the last login outside it, of which a jar starts with a copy. */
  const giverOf = (jar: Step[]) => {
    const logins = jar.flatMap(({ reads }) => [...reads].filter(({ isSession }) => isSession));
    return logins.map(({ by }) => jarOf.get(by)).findLast((other) => other !== jar);
  };
  const sourcesOf = (jar?: Step[]): Step[][] => (jar ? [jar, ...sourcesOf(giverOf(jar))] : []);

  for (const scope of groupBy(jars, ([first]) => String(first?.scope)).values()) {
    const takers = scope
      .map((jar) => ({ last: jar.findLast(mayNeedCookies)?.index ?? -1, sources: sourcesOf(jar) }))
      .sort((a, b) => b.last - a.last);
    for (const jar of scope) {
      const { last = -1 } = takers.find(({ sources }) => !sources.includes(jar)) ?? {};
      for (const step of jar) if (step.index < last) step.extras.push(setsNoCookie);
    }
  }
}
