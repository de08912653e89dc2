/** The library. Nothing here exits the process, prints unasked or changes a global setting. */

import type { Environment } from '../environments/environment.ts';
import { type EnvironmentOptions, readEnvironment } from '../environments/load.ts';
import { manifestFrom } from '../manifest-schema/load.ts';
import type { EnvironmentFile, Manifest, Results } from '../manifest-schema/types.ts';
import { withinLimit } from './engine/budget.ts';
import { type RunOptions as EngineOptions, runManifest } from './engine/run.ts';
import { type LogLevel, openLog, withLogging } from './logging.ts';

export type { Environment, Target } from '../environments/environment.ts';
export { loadManifest, validateManifest } from '../manifest-schema/load.ts';
export { InvalidInput, type Problem } from '../manifest-schema/problems.ts';
export type * from '../manifest-schema/types.ts';
export { exitCode } from './health/exit-code.ts';
export { foldHealth } from './health/summary.ts';
export type { HealthReport } from './health/types.ts';
export { stringifyJson } from './values/json.ts';
export { ExactNumber } from './values/numbers.ts';

export interface RunOptions extends Omit<EngineOptions, 'targetNames'> {
  /** Logs to standard error from this level up. Default: nothing is logged. */
  logLevel?: LogLevel;
}

/** Reads an environment description from a file or from data. `${env.NAME}` reads `variables`, by default the process's. */
export function loadEnvironment(
  from: string | EnvironmentFile,
  options: Partial<EnvironmentOptions> = {},
): Promise<Environment> {
  return readEnvironment(from, { ...options, variables: options.variables ?? { ...process.env } });
}

/** Runs a manifest as `verdict run` does. Rejects with `InvalidInput` where the command would exit 2. */
export async function run(manifest: Manifest, environment: Environment, options: RunOptions = {}): Promise<Results> {
  // A program may have built the manifest, or changed it since it was loaded.
  const checked = { ...(await manifestFrom(manifest)), files: manifest.files, locate: manifest.locate };
  return withinLimit(await runManifest(checked, environment, withLogging(options, await openLog(options.logLevel))));
}
