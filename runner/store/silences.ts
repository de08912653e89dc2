/** Silences live in their scope's head, so making or lifting one files whatever alerts that owes at once. */
import { randomBytes } from 'node:crypto';
import { InvalidInput } from '../../manifest-schema/problems.ts';
import { didYouMean } from '../../manifest-schema/suggest.ts';
import type { ScopedSilence, Silence } from '../health/alert.ts';
import { covers, silencesAt } from '../health/audience.ts';
import { isIn, scopeText } from '../health/scope.ts';
import type { TestState } from '../health/state.ts';
import type { Scope } from '../health/types.ts';
import { changeScope, readHeads } from './scopes.ts';
import { type Database, storeNow } from './tables.ts';

const longestDays = 365;
const longestReason = 500;
const mostAtOnce = 200;

export type SilenceRequest = Pick<Silence, 'keys' | 'requirements' | 'reason'> & { forMs: number };

/** Those that have not ended, the soonest to end first. */
export async function listSilences({ read }: Database, wanted: Partial<Scope>): Promise<ScopedSilence[]> {
  const now = await storeNow(read);
  return (await readHeads(read))
    .filter((head) => isIn(head, wanted))
    .flatMap(({ project, environment, silences }) =>
      silencesAt(silences, now).map((silence) => ({ ...silence, project, environment })),
    )
    .sort((a, b) => Date.parse(a.until) - Date.parse(b.until));
}

/** Throws `InvalidInput`, also if it would cover no test: a mistyped one would go unnoticed until an alert came. */
export function addSilence(database: Database, scope: Scope, request: SilenceRequest): Promise<ScopedSilence> {
  const { keys, requirements, forMs } = request;
  const reason = request.reason.trim();
  if (!keys && !requirements) throw new InvalidInput('a silence needs a key or a requirement');
  if (!reason || reason.length > longestReason)
    throw new InvalidInput(`a silence needs a reason, of at most ${longestReason} characters`);
  if (forMs > longestDays * 86_400_000) throw new InvalidInput(`a silence lasts at most ${longestDays}d`);
  return database.write((queries) =>
    changeScope(queries, scope, ({ state: { head, tests }, now }) => {
      refuseUnmatched(
        request,
        [...tests.values()].filter((test) => test.retired !== 'gone'),
        scope,
      );
      const others = silencesAt(head.silences, now);
      if (others.length >= mostAtOnce)
        throw new InvalidInput(`there are ${mostAtOnce} silences already, which is the limit; lift one first`);
      const [from, until] = [new Date(now).toISOString(), new Date(now + forMs).toISOString()];
      const silence = { id: randomBytes(4).toString('hex'), keys, requirements, reason, from, until };
      head.silences = [...others, silence];
      return { ...silence, project: head.project, environment: head.environment };
    }),
  );
}

function refuseUnmatched(request: SilenceRequest, tests: TestState[], scope: Scope): void {
  const refuse = (what: string, hint = '') => {
    throw new InvalidInput(`no test of ${scopeText(scope)} has ${what}${hint}`);
  };
  for (const [list, field] of [
    ['keys', 'key'],
    ['requirements', 'requirement'],
  ] as const)
    for (const value of request[list] ?? [])
      if (!tests.some((test) => covers({ [list]: [value] }, test)))
        refuse(`the ${field} "${value}"`, didYouMean(value, new Set(tests.map((test) => test[field]))));
  if (!tests.some((test) => covers(request, test))) refuse('both such a key and such a requirement');
}

/** Gives the silence, or nothing if it has ended or never was. */
export async function liftSilence(database: Database, id: string): Promise<ScopedSilence | undefined> {
  const silence = (await listSilences(database, {})).find((one) => one.id === id);
  if (silence)
    await database.write((queries) =>
      changeScope(queries, silence, ({ state: { head } }) => {
        head.silences = head.silences?.filter((one) => one.id !== id);
      }),
    );
  return silence;
}
