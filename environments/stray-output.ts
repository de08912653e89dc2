/** Redaction for text that is no part of a result: what a plug-in prints, and an error that nothing caught. */
import type { Secrets } from './secrets.ts';

/** Only the most recent, since a server or a worker makes new ones for as long as it runs. */
const recent = new Set<Secrets>();

export function hideInStrayOutput(secrets: Secrets): void {
  recent.delete(secrets);
  recent.add(secrets);
  if (recent.size > 100) recent.delete([...recent][0] as Secrets);
}

/** The newest first: a run's secrets include its environment's, and one may be a part of another. */
export const redactStrayOutput = (text: string) =>
  [...recent].reduceRight((shown, secrets) => secrets.redact(shown), text);
