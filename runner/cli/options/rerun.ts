import { shellWord } from '../../engine/shell-text.ts';
import type { InputFlags } from './inputs.ts';

/** The command that runs the same manifest against the same targets, without a selection. */
export function rerunCommand(
  command: string,
  paths: string[],
  flags: InputFlags & { allowCommands?: boolean },
): string {
  const { env, target = [], allowCommands } = flags;
  const words = [
    ...paths,
    ...(env ? ['--env', env] : []),
    ...target.flatMap((flag) => ['--target', flag]),
    ...(allowCommands ? ['--allow-commands'] : []),
  ];
  return [command, ...words.map(shellWord)].join(' ');
}
