import { type Command, InvalidArgumentError, Option } from 'commander';
import type { RunOptions } from '../../engine/run.ts';
import { logLevels } from '../../logging.ts';
import { durationHint, parseDuration } from '../../values/duration.ts';

export const defaultManifest = 'verdict.yaml';
export const defaultEnvironment = 'verdict.env.yaml';
export const defaultStore = '.verdict/store.db';

export function duration(text: string): number {
  const ms = parseDuration(text);
  if (!ms) throw new InvalidArgumentError(`It is not a duration; ${durationHint}.`);
  return ms;
}

export const wholeNumber =
  (least: number, most = Number.MAX_SAFE_INTEGER) =>
  (text: string): number => {
    if (/^\d+$/.test(text) && Number(text) >= least && Number(text) <= most) return Number(text);
    throw new InvalidArgumentError(
      `It must be a whole number from ${least}${most < Number.MAX_SAFE_INTEGER ? ` to ${most}` : ''}.`,
    );
  };

export const repeatable = (value: string, earlier: string[] = []) => [...earlier, value];
export const commaSeparated = (value: string, earlier: string[] = []) => [...earlier, ...value.split(',')];

export const manifestsArgument = ['[manifest...]', `manifest files or folders (default: ${defaultManifest})`] as const;
export const envOption = () =>
  new Option('--env <file>', `the environment description (default: ${defaultEnvironment})`);
export const environmentNameOption = () =>
  new Option('--environment <name>', "the environment's name in the results and the store, such as a preview's");
export const targetOption = () =>
  new Option('--target <name=url>', "set a target's URL; repeatable").argParser(repeatable);
export const logLevelOption = () =>
  new Option('--log-level <level>', 'log JSON lines to standard error').choices(logLevels);

export const allowCommandsFlag = ['--allow-commands', "run targets' setup, start and teardown commands"] as const;
export const allowSkipsFlag = [
  '--allow-skips',
  'accept tests that are skipped unexpectedly, such as when a variable is unset',
] as const;
export const revisionFlag = ['--revision <id>', 'the revision under test (default: the current commit)'] as const;
export const verboseFlag = ['--verbose', 'also record what passing tests observed, such as their responses'] as const;

export const addInputFlags = (command: Command) =>
  command
    .argument(...manifestsArgument)
    .addOption(envOption())
    .addOption(targetOption());

export interface RunningFlags extends Pick<RunOptions, 'concurrency' | 'retries' | 'allowCommands' | 'trace'> {
  deadline?: number;
  browser: boolean;
}

/** The flags that `run` and `serve` share. */
export const addRunningFlags = (command: Command) =>
  command
    .optionsGroup('Running:')
    .option('--concurrency <n>', 'the most tests at once in a run', wholeNumber(1))
    .option('--deadline <duration>', 'stop a run after this long (default: 30m; for a gate 10m)', duration)
    .option('--retries <n>', 'how many more times to try a test that does not pass', wholeNumber(0))
    .option('--no-browser', 'skip browser tests')
    .option('--trace', 'keep a Playwright trace and a film of each browser test that does not pass')
    .option(...allowCommandsFlag);

export const withExamples = (command: Command, ...examples: string[]) =>
  command.addHelpText('after', `\nExamples:\n${examples.map((example) => `  ${example}`).join('\n')}`);

export const knowledgeFlag = [
  '--knowledge <folder>',
  'Markdown notes on pages, with steps that get past their gates',
] as const;

export const sinceFlag = [
  '--since <ref>',
  'first do the requirements that have been touched since this branch or commit',
] as const;
