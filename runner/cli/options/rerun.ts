import type { Secrets } from '../../../environments/secrets.ts';
import { Redactor } from '../../engine/redactor.ts';
import { shellWord } from '../../process/shell-words.ts';
import type { InputFlags } from './inputs.ts';

/** The command that runs the same manifest against the same targets, without a selection. */
export function rerunCommand(
  command: string,
  paths: string[],
  flags: InputFlags & { allowCommands?: boolean },
  secrets: Secrets,
): string {
  const { env, target = [], allowCommands } = flags;
  const words = [
    ...paths,
    ...(env ? ['--env', env] : []),
    ...target.flatMap((flag) => ['--target', flag]),
    ...(allowCommands ? ['--allow-commands'] : []),
  ];
  // Secrets are hidden first, since quoting may break one up.
  const redactor = new Redactor(secrets);
  return [command, ...words.map((word) => shellWord(redactor.written(word)))].join(' ');
}
