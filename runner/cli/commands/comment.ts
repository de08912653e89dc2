import type { Command } from 'commander';
import { loadResults } from '../../../manifest-schema/results.ts';
import { comment } from '../../pull-requests/comment.ts';
import { wholeNumber, withExamples } from '../options/flags.ts';
import { processContext, say } from '../output/terminal.ts';

export function define(command: Command): void {
  command
    .argument('<results>', 'a saved results document')
    .option('--pull-request <number>', "default: the CI job's, or else the current branch's", wholeNumber(1))
    .action(async (file: string, { pullRequest }: { pullRequest?: number }) => {
      const done = await comment(loadResults(file), { ...processContext, request: pullRequest });
      if (done) say(done);
    });
  withExamples(command, 'verdict comment results.json', 'verdict comment results.json --pull-request 42');
}
