/** Adds to a run's failures what changed since their tests last passed. */

import type { Secrets } from '../../environments/secrets.ts';
import { isRed } from '../../manifest-schema/summary.ts';
import type { Changes, Results, TestResult } from '../../manifest-schema/types.ts';
import { spansOf } from '../health/breaks.ts';
import { type Claimants, claimsOf } from '../planning/claims.ts';
import { ifKnown } from '../planning/git.ts';
import { checkoutOf } from '../planning/sources.ts';
import { readScope } from '../store/scopes.ts';
import type { Store } from '../store/store.ts';
import { memoized } from '../values/memoized.ts';
import { shortened } from '../values/shorten.ts';

/** For a run that is imported without its manifest: the requirements' paths, as its failures list them. */
export const claimantsIn = ({ results }: Results): Claimants => ({
  requirements: Object.fromEntries(
    results.flatMap(({ requirement, failure }) =>
      failure?.paths ? [[requirement, { title: requirement, paths: failure.paths }]] : [],
    ),
  ),
});

/** Call it before the run is recorded. Where git does not know the revisions, nothing is added. */
export async function withChanges(document: Results, store: Store, manifest: Claimants, secrets?: Secrets) {
  if (!document.results.some(({ verdict }) => isRed(verdict))) return document;
  const spans = spansOf(await readScope(store.database.read, document), document);
  const checkout = spans.length > 0 && ifKnown(() => checkoutOf(manifest));
  if (!checkout) return document;
  const known = spans.flatMap((span) => {
    const range = ifKnown(() => [checkout.commitOf(span.from), checkout.commitOf(span.to)] as const);
    return range ? [{ ...span, commits: checkout.commitsBetween(...range), files: checkout.diff(...range) }] : [];
  });
  if (known.length === 0) return document;

  const red = known.flatMap(({ results }) => results);
  const ids = new Set(red.map(({ requirement }) => requirement));
  const requirements = Object.fromEntries(Object.entries(manifest.requirements ?? {}).filter(([id]) => ids.has(id)));
  const changed = [...new Set(known.flatMap(({ files }) => files))].sort();
  const claims = await claimsOf({ files: manifest.files, requirements }, checkout, changed);
  // The lists are repeated in each bundle, so they are shorter where there are many.
  const most = red.length > 200 ? 5 : 50;
  const hide = (text: string) => shortened(secrets?.redact(text) ?? text, 300);
  const added = new Map<TestResult, Changes>();
  for (const { from, to, results, commits, files } of known) {
    const inSpan = new Set(files);
    const changesFor = memoized((requirement: string): Changes => {
      const claimed = (claims.get(requirement)?.files ?? []).map(({ file }) => file).filter((file) => inSpan.has(file));
      return {
        from,
        to,
        commits: commits.slice(0, most).map(({ id, subject }) => ({ id, subject: hide(subject) })),
        files: [...new Set([...claimed, ...files])].slice(0, most).map(hide),
        claimed: Math.min(claimed.length, most),
        moreCommits: commits.length > most ? commits.length - most : undefined,
        moreFiles: files.length > most ? files.length - most : undefined,
      };
    });
    for (const result of results) added.set(result, changesFor(result.requirement));
  }
  const results = document.results.map((result) => {
    const changes = added.get(result);
    return changes && result.failure ? { ...result, failure: { ...result.failure, changes } } : result;
  });
  return { ...document, results };
}
