import type { Secrets } from '../../environments/secrets.ts';
import type { Results } from '../../manifest-schema/types.ts';

/** Verdict hides secrets as it runs, but another runner does not know them. */
export const withMessagesHidden = (document: Results, secrets: Secrets): Results => ({
  ...document,
  results: document.results.map((result) =>
    result.kind === 'junit' && result.message ? { ...result, message: secrets.redact(result.message) } : result,
  ),
});
