import { type Claimants, claimsOf } from './claims.ts';
import { UnknownHistory } from './git.ts';
import { checkoutOf } from './sources.ts';

/**
 * The requirements that claim a file that has changed since a ref, and a line that says so. Those whose own `paths`
 * match come first. There are none if the history is unknown.
 */
export async function touchedSince(manifest: Claimants, since: string): Promise<{ ids: string[]; remark: string }> {
  const none = (reason: string) => ({ ids: [], remark: `The order is the usual one, as ${reason}.` });
  try {
    const checkout = checkoutOf(manifest);
    const claims = [...(await claimsOf(manifest, checkout, checkout.changedFiles(checkout.mergeBase(since))))];
    const touched = claims.flatMap(([id, { files }]) => (files[0] ? { id, isDirect: !files[0].how } : []));
    const ids = touched.sort((a, b) => Number(b.isDirect) - Number(a.isDirect)).map(({ id }) => id);
    if (ids.length === 0) return none(`no requirement claims a file that has changed since ${since}`);
    return { ids, remark: `The change since ${since} touches ${ids.join(', ')}.` };
  } catch (error) {
    if (error instanceof UnknownHistory) return none(`the history is unknown: ${error.message}`);
    throw error;
  }
}
