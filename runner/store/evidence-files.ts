import { readFileSync, statSync } from 'node:fs';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { sha256 } from '../../manifest-schema/hash.ts';
import type { Results } from '../../manifest-schema/types.ts';
import { groupBy } from '../values/grouping.ts';
import { limits } from '../values/limits.ts';
import type { EvidenceSource } from './runs.ts';

/** Finds a document's evidence at its paths, from any of the folders. Only a file with the right hash is given. */
export function evidenceFiles({ results }: Results, folders: string[]): EvidenceSource {
  const byHash = groupBy(
    results.flatMap(({ evidence = [] }) => evidence),
    (item) => item.sha256,
  );
  return (hash) => {
    for (const { path } of byHash.get(hash) ?? []) {
      for (const folder of folders) {
        const bytes = path === undefined ? undefined : plainFile(resolve(folder, path));
        if (bytes && sha256(bytes) === hash) return bytes;
      }
    }
    return undefined;
  };
}

/** Gives `work` a folder for a run's screenshots, and deletes it afterwards. */
export async function withArtifacts<T>(name: string, work: (folder: string) => Promise<T>): Promise<T> {
  const folder = await mkdtemp(join(tmpdir(), `verdict-${name}-`));
  return work(folder).finally(() => rm(folder, { recursive: true, force: true, maxRetries: 3 }));
}

/** Drops evidence paths, for a run whose screenshot files are about to be deleted. */
export const withoutPaths = (document: Results): Results => ({
  ...document,
  results: document.results.map((result) => ({
    ...result,
    evidence: result.evidence?.map((item) => ({ ...item, path: undefined })),
  })),
});

function plainFile(path: string): Buffer | undefined {
  try {
    const found = statSync(path);
    return found.isFile() && found.size <= limits.responseBytes ? readFileSync(path) : undefined;
  } catch {
    return undefined;
  }
}
