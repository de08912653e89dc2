import { statSync } from 'node:fs';
import type { Command } from 'commander';
import { loadResults } from '../../../manifest-schema/results.ts';
import { IncompleteError } from '../../errors/incomplete-error.ts';
import { exitCode } from '../../health/exit-code.ts';
import { mergeShards } from '../../shards/merge.ts';
import { withExamples } from '../options/flags.ts';
import { addOutputFlags, type OutputFlags, publish, removeOldOutputs } from '../output/publish.ts';

export function define(command: Command): void {
  addOutputFlags(command.argument('<results...>', 'the results document of each shard'))
    .option('--batch <id>', 'the --batch id that every shard must have been run with')
    .action(merge);
  withExamples(command, 'verdict merge shard-*.json --output results.json --report junit=junit.xml');
}

async function merge(files: string[], flags: OutputFlags & { batch?: string }): Promise<void> {
  removeOldOutputs(flags, files);
  // A CI job that died leaves no file or an empty one. That is a missing shard, not invalid input.
  const absent = files.filter((file) => !statSync(file, { throwIfNoEntry: false })?.size);
  const [first, ...others] = files
    .filter((file) => !absent.includes(file))
    .map((file) => ({ file, document: loadResults(file) }));
  const problems = absent.map((file) => `${file} is missing or empty`);
  if (!first) throw new IncompleteError(`there is no shard to merge: ${problems.join('; ')}`);
  if (flags.batch !== undefined && first.document.shard?.batch !== flags.batch)
    problems.push(`${first.file} is not of the batch ${flags.batch}`);
  const document = mergeShards([first, ...others], problems);
  await publish(document, flags, files);
  process.exitCode = exitCode(document);
}
