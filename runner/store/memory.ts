/** Which tests broke between which revisions, for `verdict plan --store`. `--keep` does not delete this. */
import { sha256 } from '../../manifest-schema/hash.ts';
import { isRed } from '../../manifest-schema/summary.ts';
import type { Break } from '../health/breaks.ts';
import type { Scope } from '../health/types.ts';
import type { Memory } from '../planning/memory.ts';
import { readHeads, readScope } from './scopes.ts';
import { type Queries, scopeId } from './tables.ts';

const mostKept = 1000;
const projectId = (project: string) => sha256(JSON.stringify(project));

export async function rememberBreaks(queries: Queries, scope: Scope, breaks: Break[]): Promise<void> {
  if (breaks.length === 0) return;
  const project = projectId(scope.project);
  for (const one of breaks)
    await queries
      .insertInto('verdict_breaks')
      .values({ project, scope: scopeId(scope), body: JSON.stringify(one) })
      .execute();
  const newest = queries
    .selectFrom('verdict_breaks')
    .select('seq')
    .where('project', '=', project)
    .orderBy('seq', 'desc');
  await queries
    .deleteFrom('verdict_breaks')
    .where('project', '=', project)
    .where('seq', 'not in', newest.limit(mostKept))
    .execute();
}

export async function failingIn(queries: Queries, scope: Scope): Promise<string[]> {
  const { tests } = await readScope(queries, scope);
  return [...tests.values()].filter(({ newest }) => newest && isRed(newest.verdict)).map(({ key }) => key);
}

/** Of all the project's environments, since what broke in one can break in another. */
export async function readMemory(queries: Queries, project: string): Promise<Memory> {
  const rows = queries.selectFrom('verdict_breaks').select('body').where('project', '=', projectId(project));
  const scopes = (await readHeads(queries)).filter((head) => head.project === project);
  return {
    breaks: (await rows.orderBy('seq').execute()).map(({ body }) => JSON.parse(body)),
    failing: new Set((await Promise.all(scopes.map((scope) => failingIn(queries, scope)))).flat()),
  };
}
