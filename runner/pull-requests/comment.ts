import type { Variables } from '../../environments/environment.ts';
import { sha256 } from '../../manifest-schema/hash.ts';
import { InvalidInput } from '../../manifest-schema/problems.ts';
import type { Results } from '../../manifest-schema/types.ts';
import { Checkout, ifKnown } from '../planning/git.ts';
import { renderMarkdown } from '../reports/markdown.ts';
import { Refusal } from './api.ts';
import { branchInCi, requestInCi } from './ci.ts';
import { connect, NoToken } from './connect.ts';
import { fitted } from './description.ts';
import type { Platform } from './platform.ts';

interface Options {
  request?: number;
  variables: Variables;
  warn(message: string): void;
}

/** Keeps one comment for the run's project and environment. Gives a sentence on what it did, or warns. */
export async function comment(results: Results, { request, variables, warn }: Options): Promise<string | undefined> {
  try {
    const checkout = ifKnown(() => new Checkout('.'));
    const { platform, secrets } = await connect(checkout, variables);
    const number = request ?? requestInCi(variables) ?? (await requestOf(checkout, platform, variables));
    if (!number)
      return void warn('no comment was written: this branch has no open pull request; --pull-request names one');
    const mark = `<!-- verdict ${sha256(JSON.stringify([results.project, results.environment])).slice(0, 16)} -->`;
    const body = fitted(platform.limits.comment, (share) =>
      secrets.redact(`${mark}\n\n${renderMarkdown(results, share)}`),
    );
    return `${await keep(platform, number, mark, body)} the comment on pull request ${number}.`;
  } catch (error) {
    // A job for a fork's request gets a token that can only read, or none.
    if (error instanceof NoToken) return void warn(`no comment was written: ${error.problems[0]?.message}`);
    if (!(error instanceof Refusal)) throw error;
    if (error.isAboutToken)
      return void warn(`no comment was written, as the token may not write one: ${error.message}`);
    throw error.status === 404 ? new InvalidInput(`the token sees no such pull request: ${error.message}`) : error;
  }
}

async function requestOf(checkout: Checkout | undefined, platform: Platform, variables: Variables) {
  const branch = checkout?.branch() ?? branchInCi(variables);
  const open = await platform.openRequests();
  if (branch) return open.find(({ head, isFromFork }) => head === branch && !isFromFork)?.number;
  // The job of a deployment has only a commit.
  const head = ifKnown(() => checkout?.head()) ?? variables.GITHUB_SHA;
  return open.find(({ commit }) => commit === head)?.number;
}

async function keep(platform: Platform, request: number, mark: string, body: string): Promise<'Added' | 'Updated'> {
  const marked = (await platform.comments(request)).filter((comment) => comment.body.startsWith(mark));
  const isOwn = marked.length > 0 ? await platform.ownership() : undefined;
  let own = isOwn && marked.find(isOwn);
  if (!own) {
    const added = await platform.addComment(request, body);
    // A token that may not ask whose it is learns that from the comment that it has just written.
    own = marked.find(({ author }) => author === added.author);
    if (!own) return 'Added';
    await platform.removeComment(added);
  }
  if (own.body !== body) await platform.editComment(own, body);
  return 'Updated';
}
