import type { Results } from '../../manifest-schema/types.ts';
import { groupBy } from '../reports/grouping.ts';
import { screenshotsUnder } from '../reports/html/screenshots.ts';
import type { EvidenceSource } from './runs.ts';

/** Finds a document's evidence by its hash, at its paths from any of the folders. */
export function evidenceFiles({ results }: Results, folders: string[]): EvidenceSource {
  const read = screenshotsUnder(folders);
  const byHash = groupBy(
    results.flatMap(({ evidence = [] }) => evidence),
    (item) => item.sha256,
  );
  return (hash) => byHash.get(hash)?.reduce<Uint8Array | undefined>((bytes, item) => bytes ?? read(item), undefined);
}
