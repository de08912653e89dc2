/** What a server and a suite's process tell each other. It goes over a pipe, as a run's message holds secrets. */

import type { Environment, Target } from '../../environments/environment.ts';
import { Secrets } from '../../environments/secrets.ts';
import type { Registry } from '../../kinds/definition.ts';
import type { FileReader, SentFiles } from '../../manifest-schema/input-files.ts';
import { Source } from '../../manifest-schema/source/source.ts';
import type { Manifest } from '../../manifest-schema/types.ts';
import { assembleManifest } from '../../manifest-schema/validate.ts';
import type { RunOptions } from '../engine/run.ts';
import type { Counts } from '../health/types.ts';
import { builtIn } from '../registry/built-in.ts';
import { parseDocument, stringifyJson } from '../values/json.ts';

/** The hidden flag of `serve` that makes it a suite's process. */
export const suiteFlag = '--suite-process';

export interface ManifestText {
  file: string;
  text: string;
}

/** The options of a run that are plain data. */
export type SuiteOptions = Omit<RunOptions, 'filter' | 'signal' | 'onStart' | 'onResult' | 'onWarning' | 'onExchange'>;

export interface RunRequest extends SuiteOptions {
  /** How long its caller will wait for it. */
  waitMs?: number;
  /** Refuses to run the last good files in place of an edit that is invalid. */
  failOnInvalidEdit?: boolean;
}

export interface RunMessage {
  texts: ManifestText[];
  /** The files that those name. */
  inputs: SentFiles;
  environment: Environment;
  /** The keys of the tests to run. */
  tests: string[];
  options: SuiteOptions;
}

export type ToSuite = { runMessage: string } | { interrupt: string };
export type FromSuite = { summary: Counts } | { warning: string } | { document: string } | { failure: string };

export async function manifestOfTexts(
  texts: ManifestText[],
  registry: Registry,
  readFile?: FileReader,
): Promise<Manifest> {
  const sources = texts.map(({ file, text }) => new Source(file, text));
  return assembleManifest(
    await Promise.all(sources.map(async (source) => ({ ...(await source.parse()), source }))),
    registry,
    { readFile },
  );
}

/** Definitions are code, so the process loads its own. */
export const runMessageText = ({ environment, ...rest }: RunMessage) =>
  stringifyJson(
    {
      ...rest,
      environment: { ...environment, registry: undefined, source: undefined, secrets: [...environment.secrets] },
    },
    undefined,
    (_, value) => (value instanceof Map ? [...value] : value),
  );

export async function parseRunMessage(text: string): Promise<RunMessage> {
  const runMessage = parseDocument(text) as RunMessage;
  const revived = (target: Target) => ({ ...target, values: new Map(target.values), unset: new Map(target.unset) });
  runMessage.environment.targets = new Map(
    Array.from(runMessage.environment.targets, ([name, target]) => [name, revived(target)]),
  );
  runMessage.environment.secrets = new Secrets(runMessage.environment.secrets);
  const { plugins, directory } = runMessage.environment;
  runMessage.environment.registry =
    plugins.length === 0
      ? builtIn
      : await (await import('../../environments/plugins.ts')).withPlugins(builtIn, plugins, directory);
  return runMessage;
}
