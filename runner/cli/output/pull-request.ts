/** `--pull-request`. While a request is pending, what a command writes goes to it instead of the disk. */
import { existsSync } from 'node:fs';
import { type Command, Option } from 'commander';
import type { PendingRequest } from '../../pull-requests/pending.ts';
import { processContext, say, stopping, warn } from './terminal.ts';

let pending: PendingRequest | undefined;

export const pendingRequest = () => pending;

/** For a pending request, a model's failure ends only the asking, and the work so far goes on to be verified. */
export const lateFailureHandler = () =>
  pending &&
  ((error: unknown) => {
    if (pending) pending.failure ??= error;
  });

export function addPullRequestFlag(command: Command, implied: Record<string, boolean> = {}): Command {
  const option = new Option('--pull-request', 'open a pull request with the tests, and leave the checkout as it is');
  return command.addOption(option.conflicts('dryRun').implies(implied)).hook('preAction', async () => {
    const { pullRequest, out } = command.opts();
    if (!pullRequest) return;
    const { PendingRequest } = await import('../../pull-requests/pending.ts');
    const name = command.parent?.parent ? `${command.parent.name()} ${command.name()}` : command.name();
    pending = await PendingRequest.start(name, out ?? command.args.find(existsSync) ?? '.', processContext.variables);
  });
}

/** Waits for a command, then publishes any pending request, also if the command failed after it had written tests. */
export async function thenPublish(work: Promise<unknown>): Promise<void> {
  await work.catch((error) => {
    if (!pending) throw error;
    pending.failure = error;
  });
  if (!pending) return;
  try {
    if (stopping.signal.aborted) throw new Error(`${stopping.signal.reason}, so no pull request was opened`);
    if (!pending.failure || pending.hasTests) for (const line of (await pending.publish()).split('\n')) say(line);
  } catch (error) {
    const folder = pending.rescue();
    if (folder) warn(`the pull request could not be made; the files that were written are in ${folder}`);
    throw error;
  }
  if (pending.failure) throw pending.failure;
}
