import type { Environment } from '../../environments/environment.ts';
import type { Manifest, Results } from '../../manifest-schema/types.ts';
import { type RunOptions, runManifest } from '../engine/run.ts';

/** Runs some tests of a manifest, which may be a proposal's and not yet written. Nothing is recorded. */
export function trialRun(
  manifest: Manifest,
  keys: string[],
  environment: Environment,
  options: RunOptions = {},
): Promise<Results> {
  const wanted = new Set(keys);
  return runManifest(manifest, environment, {
    trigger: 'generation',
    ...options,
    filter: ({ key }) => wanted.has(key),
  });
}
