/** Readers of flag values, and the flags that several commands share. */
import { type Command, InvalidArgumentError, Option } from 'commander';
import { durationHint, parseDuration } from '../../manifest-schema/values/duration.ts';
import { logLevels } from '../logging.ts';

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
export const targetOption = () =>
  new Option('--target <name=url>', "set a target's URL; repeatable").argParser(repeatable);
export const logLevelOption = () => new Option('--log-level <level>', 'log to standard error').choices(logLevels);

export const withExamples = (command: Command, ...examples: string[]) =>
  command.addHelpText('after', `\nExamples:\n${examples.map((example) => `  ${example}`).join('\n')}`);
