/** Migrates version 1 health state, so that the upgrade raises no alert and makes no test unchecked. */
import { sql } from 'kysely';
import { defaultPolicy } from '../health/situation.ts';
import { type Queries, storeNow } from './tables.ts';

interface OldResult {
  at: number;
  runId: string;
  verdict: string;
  finishedAt: string;
  specHash: string;
  message?: string;
  imported?: boolean;
}

interface OldTest {
  key: string;
  specHash?: string;
  retired?: string;
  awaited?: boolean;
  newest?: OldResult;
  standby?: OldResult;
  lastPass?: { at: number; specHash: string };
}

interface OldSummary {
  health: string;
  failing: string[];
  crashes: { lane: string; at: string; runId: string; reason: string }[];
}

export async function upgradeScopes(queries: Queries): Promise<void> {
  const now = await storeNow(queries);
  for (const { id } of await queries.selectFrom('verdict_scopes').select('id').execute()) {
    const row = await queries.selectFrom('verdict_scopes').selectAll().where('id', '=', id).executeTakeFirstOrThrow();
    const { lanes: _, watchdog, ...head } = JSON.parse(row.head);
    const body: { tests: OldTest[]; titles: unknown; announced?: OldSummary } = JSON.parse(row.tests);
    const isFailing = ({ retired, newest }: OldTest) => !retired && /failed|error/.test(newest?.verdict ?? '');
    const summary: OldSummary = {
      ...head,
      failing: body.tests
        .filter(isFailing)
        .map(({ key }) => key)
        .sort(),
    };
    const { health, failing, crashes } = body.announced ?? summary;
    const upgraded = {
      titles: body.titles,
      // Servers used to retire the tests that only imports bring. Those count again from their next import.
      tests: body.tests
        .filter(({ retired, specHash }) => !retired || specHash !== undefined)
        .map((test) => upgradeTest(test, watchdog !== undefined, now)),
      crashes: Object.fromEntries(
        summary.crashes.map(({ lane, at, ...rest }) => [
          lane,
          { ...rest, at: Math.min(Date.parse(at), now), leftUnknown: true },
        ]),
      ),
      isServed: watchdog !== undefined,
      watchdog,
      upgradedAt: now,
      announced: { health, failing, crashed: crashes.map(({ lane }) => lane) },
    };
    await queries
      .updateTable('verdict_scopes')
      // `validUntil: 0` makes the next read recompute the head.
      .set({ head: JSON.stringify({ ...head, silent: false, validUntil: 0 }), tests: JSON.stringify(upgraded) })
      .where('id', '=', id)
      .execute();
    if (!head.hasWebhook)
      await sql`update verdict_alerts set state = 'none' where scope = ${id} and state = 'pending'`.execute(queries);
  }
}

function upgradeTest({ newest, standby: _, awaited, ...test }: OldTest, isServed: boolean, now: number) {
  const served = (isServed && test.specHash !== undefined) || undefined;
  const specHash = test.specHash ?? newest?.specHash;
  // Preserve health: a test with no verdict stays a skip, and a pass is treated as a pass of the current spec.
  if (!newest || newest.verdict === 'skipped') {
    const { at = 0, runId, finishedAt, message = awaited ? 'waiting for the fleet' : 'not run yet' } = newest ?? {};
    return { ...test, served, skip: { at: Math.min(at, now), runId, finishedAt, message, specHash } };
  }
  const { imported, ...result } = newest;
  const latest = { ...result, at: Math.min(result.at, now), source: imported ? 'import' : 'server' };
  if (result.verdict !== 'passed') return { ...test, served, newest: latest };
  const { at, runId, finishedAt } = latest;
  return {
    ...test,
    served,
    newest: { ...latest, specHash },
    lastPass: { at, runId, finishedAt, specHash: result.specHash },
  };
}

/** The one webhook that a scope could have becomes the channel of `slackWebhook`, which has heard what the feed has said. */
export async function upgradeChannels(queries: Queries): Promise<void> {
  for (const { id } of await queries.selectFrom('verdict_scopes').select('id').execute()) {
    const row = await queries.selectFrom('verdict_scopes').selectAll().where('id', '=', id).executeTakeFirstOrThrow();
    const { hasWebhook, ...head } = JSON.parse(row.head);
    if (!hasWebhook) continue;
    const body = JSON.parse(row.tests);
    const policy = { ...defaultPolicy, channels: [{ id: 'slack', name: 'Slack' }], byServer: body.isServed };
    const tests = JSON.stringify({ ...body, heard: [['slack', body.announced]] });
    await queries
      .updateTable('verdict_scopes')
      .set({ head: JSON.stringify({ ...head, policy }), tests })
      .where('id', '=', id)
      .execute();
  }
}
