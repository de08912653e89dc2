import type { Command } from 'commander';
import { selectTests } from '../../engine/select.ts';
import { exit } from '../../health/exit-code.ts';
import { commaSeparated, manifestsArgument, repeatable, withExamples } from '../options/flags.ts';
import { loadInputs } from '../options/inputs.ts';
import { addPullRequestFlag } from '../output/pull-request.ts';
import { say, stopSignal } from '../output/terminal.ts';
import { addModelFlags, knowledgeOf, type ModelFlags, runAndReview } from './run-and-review.ts';

interface Flags extends ModelFlags {
  key?: string[];
  requirement?: string[];
}

export function define(command: Command): void {
  addPullRequestFlag(command, { apply: true });
  addModelFlags(command.argument(...manifestsArgument))
    .option('--key <glob>', 'only these tests; repeatable', commaSeparated)
    .option('--requirement <id>', 'only this requirement; repeatable', repeatable)
    .action(review);
  withExamples(command, 'verdict review --model llm', 'verdict review --model llm --requirement REQ-1 --apply');
}

async function review(paths: string[], flags: Flags): Promise<void> {
  const signal = stopSignal();
  const { manifest, environment } = await loadInputs(paths, flags);
  const knowledge = await knowledgeOf(flags, environment, signal);
  const { tests } = selectTests(manifest.tests, { keys: flags.key, requirements: flags.requirement });
  const keys = tests.filter((test) => test.generated && test.enabled !== false).map(({ key }) => key);
  if (keys.length === 0) say('There is no enabled generated test to review.');
  process.exitCode =
    keys.length === 0 ? exit.nothingRan : await runAndReview(manifest, keys, environment, flags, signal, knowledge);
}
