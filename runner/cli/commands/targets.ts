import type { Command } from 'commander';
import { type TargetState, targetStates } from '../../../environments/target-states.ts';
import { Redactor } from '../../engine/redactor.ts';
import { inert, verdictSymbol } from '../../reports/terminal/style.ts';
import { stringifyJson } from '../../values/json.ts';
import { envOption, targetOption, withExamples } from '../options/flags.ts';
import { environmentOf, type InputFlags } from '../options/inputs.ts';
import { outputStyle, print } from '../output/terminal.ts';

export function define(command: Command): void {
  command
    .addOption(envOption())
    .addOption(targetOption())
    .option('--allow-commands', 'show the states as a run with this flag would find them; still runs nothing')
    .option('--json', 'print JSON for programs')
    .action(showTargets);
  withExamples(command, 'verdict targets --env staging.env.yaml');
}

const phrases: Record<TargetState['state'], string> = {
  ready: 'ready',
  'needs-command': 'needs its command',
  'needs-approval': 'needs approval',
  'missing-url': 'lacks its URL variable',
  unresolved: 'unresolved',
};

async function showTargets(flags: InputFlags & { allowCommands?: boolean; json?: boolean }): Promise<void> {
  const environment = await environmentOf(flags);
  const { secrets } = environment;
  const found = await targetStates(environment, secrets, flags.allowCommands ?? false);
  const states = found.map((target) => ({ ...target, detail: new Redactor(secrets).text(target.detail) }));
  if (flags.json) return print(`${stringifyJson(states, 2)}\n`);
  const style = outputStyle();
  const nameWidth = Math.max(...states.map(({ name }) => name.length));
  const stateWidth = Math.max(...states.map(({ state }) => phrases[state].length));
  const lines = states.map(({ name, type, state, detail }) => {
    const mark = verdictSymbol(state === 'ready' ? 'passed' : state === 'unresolved' ? 'error' : 'skipped', style);
    return `${mark} ${name.padEnd(nameWidth)}  ${type.padEnd(9)}  ${phrases[state].padEnd(stateWidth)}  ${style.dim(inert(detail))}\n`;
  });
  await print(lines.join('') || `${inert(environment.name)} has no targets.\n`);
}
