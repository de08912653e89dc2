/** What changed before a failure, and what a plan would have missed, in words for every report. */

import type { Changes, Results } from '../../manifest-schema/types.ts';
import { plural } from '../values/plain-text.ts';
import { shortRevision } from '../values/revision.ts';
import { shortList } from '../values/shorten.ts';

/** A heading, then up to `most` commits and as many files. */
export function changeLines(changes: Changes, most = Infinity): string[] {
  const { from, to, commits, files, claimed, moreCommits = 0, moreFiles = 0 } = changes;
  const listed = (lines: string[], unlisted: number, noun: string) => {
    const more = Math.max(0, lines.length - most) + unlisted;
    return [...lines.slice(0, most), ...(more > 0 ? [`and ${plural(more, `more ${noun}`)}`] : [])];
  };
  const lines = [
    ...listed(
      commits.map(({ id, subject }) => `${shortRevision(id)} ${subject}`),
      moreCommits,
      'commit',
    ),
    ...listed(
      files.map((file, index) => (index < claimed ? `${file} (its requirement claims this)` : file)),
      moreFiles,
      'file',
    ),
  ];
  return [
    `it passed at ${shortRevision(from)}, and failed at ${shortRevision(to)}:`,
    ...lines.map((line) => `  ${line}`),
  ];
}

export function shadowText({ plan, shadow }: Results): string | undefined {
  if (!plan || !shadow) return undefined;
  const { missed } = shadow;
  const outcome = missed.length > 0 ? `${plural(missed.length, 'failure')}: ${shortList(missed, 20)}` : 'no failure';
  return `The plan selected ${plan.selected} of ${plural(plan.total, 'test')}, and would have missed ${outcome}.`;
}
