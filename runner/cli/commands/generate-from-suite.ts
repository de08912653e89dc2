/** What the commands that convert another tool's suite share. */
import { dirname } from 'node:path';
import type { Command } from 'commander';
import { InvalidInput } from '../../../manifest-schema/problems.ts';
import type { Share } from '../../authoring/convert/convert.ts';
import type { Suite } from '../../authoring/convert/suite.ts';
import { describeNeeds } from '../../authoring/needs.ts';
import type { Tool } from '../../authoring/writer/mark.ts';
import { plural } from '../../values/plain-text.ts';
import { environmentOf } from '../options/inputs.ts';
import { addPullRequestFlag } from '../output/pull-request.ts';
import { say } from '../output/terminal.ts';
import { sayLeftOver, targetName, write } from '../output/written-tests.ts';

export interface GenerateFlags {
  project?: string;
  target: string;
  out: string;
  env?: string;
  dryRun?: boolean;
  enable?: boolean;
  shareCookies?: boolean;
}

export const dryRunFlag = ['--dry-run', 'show the change as a diff, and write nothing'] as const;
export const enableFlag = [
  '--enable',
  'leave tests that write enabled; they still require the label "writes"',
] as const;

export const shareCookiesFlag = [
  '--share-cookies',
  'write one flow, in which each request gets the cookies of all before it',
] as const;

export const addGenerateFlags = (command: Command) =>
  addPullRequestFlag(command)
    .option('--project <name>', "the project's name; needed for a new manifest")
    .option('--target <name>', 'the target that the tests name', targetName, 'api')
    .requiredOption('--out <file>', 'the manifest to write or add to')
    .option('--env <file>', 'for a manifest with kinds of its own: the environment that lists their plug-ins')
    .option(...dryRunFlag);

export const shareText = ({ carried, total }: Share, noun: string) =>
  `${carried} of ${plural(total, noun)}${total > 0 ? ` (${Math.floor((100 * carried) / total)}%)` : ''}`;

export async function writeSuite(suite: Suite, by: Tool, flags: GenerateFlags): Promise<void> {
  const { project, target, out, env, dryRun, enable, shareCookies } = flags;
  if (suite.calls.length === 0) throw new InvalidInput('there is no request to convert');
  const { convertSuite } = await import('../../authoring/convert/convert.ts');
  const { needs, requests, checks, lacking, unsent, splitsCookies, ...tests } = await convertSuite(suite, {
    target,
    enable,
    shareCookies,
    folder: dirname(out),
  });
  const registry = env ? (await environmentOf({ env })).registry : undefined;
  const change = { ...tests, registry, paths: [out], project, by, mayReplace: () => true };
  sayLeftOver(await write(change, dryRun), change, target);
  say(`Carried over ${shareText(requests, 'request')} and ${shareText(checks, 'check')}.`);
  if (lacking > 0)
    say(
      `A test can pass without the lost checks of ${plural(lacking, 'request')} that it still sends. ` +
        'Add them to each step whose name ends in "(lacks a check)".',
    );
  if (unsent > 0)
    say(`The tests leave data on the server, as they lack ${plural(unsent, 'DELETE')}. Their comments say which.`);
  if (tests.drafts.some(({ comment }) => comment?.endsWith('could change data')))
    say('Tests that could change data are disabled. Read them, and run this again with --enable.');
  if (splitsCookies)
    say("The tests share no cookies but a login's. If a request needs another's, convert with --share-cookies.");
  for (const line of describeNeeds(needs)) say(line);
}
