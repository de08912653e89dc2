/** A commit's id is cut to its usual length. Any other name is kept whole. */
export const shortRevision = (revision: string) => revision.replace(/^([0-9a-f]{12})[0-9a-f]{28,}$/, '$1');
