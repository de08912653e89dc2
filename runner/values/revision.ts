/** A commit's id is cut to its usual length. Any other name is kept whole. */
export const shortRevision = (revision: string) => revision.replace(/^([0-9a-f]{12})[0-9a-f]{28,}$/, '$1');

/** A run that was made outside a repository has the revision `unknown`, and an imported one may have none. */
export const knownRevision = (revision?: string | null) => (revision && revision !== 'unknown' ? revision : undefined);
