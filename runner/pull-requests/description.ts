import { summarize } from '../../manifest-schema/summary.ts';
import type { Results } from '../../manifest-schema/types.ts';
import { prose, renderMarkdown, section } from '../reports/markdown.ts';
import { plural } from '../values/plain-text.ts';
import type { Replayed } from './replay.ts';

/** One document with each test's latest result, as a review runs some of them again. */
export function latestOf([first, ...later]: Results[]): Results | undefined {
  if (!first) return undefined;
  const runs = [first, ...later];
  const results = [...new Map(runs.flatMap((run) => run.results.map((one) => [one.key, one] as const))).values()];
  const { finishedAt } = later.at(-1) ?? first;
  return {
    ...(runs.find(({ status }) => status !== 'completed') ?? first),
    finishedAt,
    results,
    ...summarize(results),
  };
}

/** The longest rendering that fits. `share` is the part of its usual room that a list may take. */
export function fitted(limit: number, render: (share: number) => string): string {
  for (let share = 1; share > 0.001; share *= 0.8) {
    const text = render(share);
    if (text.length <= limit) return text;
  }
  return render(0).slice(0, limit).toWellFormed();
}

export interface Outcome extends Pick<Replayed, 'tests' | 'kept'> {
  command: string;
  /** Files that the tests name, and the remote does not have. */
  missing: string[];
  /** Files that the branch changes, and this run did not look at. */
  unseen: string[];
  results?: Results;
  /** Why the command did not finish. */
  failure?: string;
}

export function describe({ command, tests, kept, missing, unseen, results, failure }: Outcome, share: number): string {
  const added = tests.filter(({ isNew }) => isNew).length;
  const unrun =
    command === 'explore' ? 'Each enabled test passed when it was tried.' : 'This command does not run the tests.';
  const line = ({ test, isNew, isOfThisRun, remark }: Outcome['tests'][number]) => {
    const notes = [
      isNew ? 'new' : 'changed',
      test.enabled === false && 'disabled',
      results && !isOfThisRun && 'not run this time',
      remark && prose(remark),
    ];
    return `- ${prose(test.key)}: ${prose(test.name)} (${notes.filter(Boolean).join('; ')})`;
  };
  const list = (title: string, names: string[], noun: string) =>
    section(`### ${title}\n`, names, (name) => `- ${prose(name)}`, 4000 * share, noun, 'the branch');
  const blocks = [
    failure && `**This request is partial.** The command stopped early: ${prose(failure, 300)}`,
    `\`verdict ${command}\` wrote this request, which adds ${plural(added, 'test')} and changes ${tests.length - added}.`,
    list('Push these files before merging, as the tests need them', missing, 'file'),
    results ? renderMarkdown(results, share).trim() : failure ? 'The tests were not run.' : unrun,
    list('Left as the branch has them', kept, 'test'),
    list('Also changed on this branch, and not checked this time', unseen, 'file'),
    section('### Tests\n', tests, line, 20_000 * share, 'test', 'the changed files'),
  ];
  return `${blocks.filter(Boolean).join('\n\n')}\n`;
}
