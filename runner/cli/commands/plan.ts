import type { Command } from 'commander';
import { loadManifest } from '../../../manifest-schema/load.ts';
import { writeOutput } from '../../files/output.ts';
import { makePlan } from '../../planning/plan.ts';
import { builtIn } from '../../registry/built-in.ts';
import { stringifyJson } from '../../values/json.ts';
import { defaultEnvironment, envOption, manifestsArgument, withExamples } from '../options/flags.ts';
import { environmentOf, findDefault, manifestPaths } from '../options/inputs.ts';
import { outputsAmong, print, processContext } from '../output/terminal.ts';

interface PlanFlags {
  since: string;
  env?: string;
  output?: string;
  store?: string;
}

export function define(command: Command): void {
  command
    .argument(...manifestsArgument)
    .requiredOption('--since <ref>', 'the branch or commit to compare with, from its merge base')
    .addOption(envOption())
    .option('--store <store>', 'also select the tests that, by this store, broke when the same files changed before')
    .option('-o, --output <file>', 'write the plan here')
    .action(plan);
  withExamples(command, 'verdict plan --since origin/main > plan.json', 'verdict run --plan plan.json');
}

async function plan(paths: string[], { since, env = findDefault(defaultEnvironment), output, store }: PlanFlags) {
  const environment = env ? await environmentOf({ env }) : undefined;
  const manifest = await loadManifest(manifestPaths(paths), environment?.registry ?? builtIn);
  const environmentFiles = environment?.files ?? [];
  const isOutput = outputsAmong([output, store]);
  const memory = store === undefined ? undefined : await memoryIn(store, manifest.project);
  const text = `${stringifyJson(await makePlan(manifest, { since, environmentFiles, isOutput, memory }), 2)}\n`;
  if (output) writeOutput(output, text);
  else await print(text);
}

async function memoryIn(store: string, project: string) {
  const { withStore } = await import('../../store/access.ts');
  const { readMemory } = await import('../../store/memory.ts');
  return withStore(store, { ...processContext, create: false }, ({ database }) => readMemory(database.read, project));
}
