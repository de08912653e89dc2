import { type Fields, fieldsOf, listOf, textIn } from '../values/values.ts';
import { type Api, unlessRefused } from './api.ts';
import type { Comment, Platform, PullRequest, Wording } from './platform.ts';

const pageSize = 100;
const branchOf = (ref: unknown) => textIn(ref).replace(/^refs\/heads\//, '');

/** Azure DevOps. The API's root is the project, or the organization where the remote names no project. */
export class Azure implements Platform {
  readonly limits = { description: 4000, comment: 150_000 };

  constructor(
    readonly api: Api,
    readonly name: string,
  ) {}

  async defaultBranch(): Promise<string> {
    return branchOf((await this.#ask('GET', '')).defaultBranch);
  }

  async openRequests(): Promise<PullRequest[]> {
    const requests: Fields[] = [];
    for (let page: Fields[] | undefined; !page || page.length === pageSize; requests.push(...page)) {
      const query = `&searchCriteria.status=active&$top=${pageSize}&$skip=${requests.length}`;
      page = listOf((await this.#ask('GET', '/pullrequests', undefined, query)).value);
    }
    return requests.map((request) => ({
      number: Number(request.pullRequestId),
      url: this.#urlOf(request),
      title: textIn(request.title),
      isDraft: request.isDraft === true,
      head: branchOf(request.sourceRefName),
      base: branchOf(request.targetRefName),
      commit: textIn(fieldsOf(request.lastMergeSourceCommit).commitId),
      isFromFork: Boolean(request.forkSource),
    }));
  }

  async open(head: string, base: string, { title, body, isDraft }: Wording): Promise<string> {
    const branches = { sourceRefName: `refs/heads/${head}`, targetRefName: `refs/heads/${base}` };
    return this.#urlOf(await this.#ask('POST', '/pullrequests', { ...branches, title, description: body, isDraft }));
  }

  async update(request: PullRequest, { body, isDraft }: Wording): Promise<void> {
    const change = { description: body, ...(isDraft !== request.isDraft && { isDraft }) };
    await this.#ask('PATCH', `/pullrequests/${request.number}`, change);
  }

  async ownership(): ReturnType<Platform['ownership']> {
    // This belongs to the organization, not the project.
    const connection = await this.api.ask('GET', '../_apis/connectionData').catch(unlessRefused);
    const { id } = fieldsOf(connection?.authenticatedUser);
    return id ? ({ author }) => author === id : undefined;
  }

  async comments(request: number): Promise<Comment[]> {
    const threads = listOf((await this.#ask('GET', `/pullRequests/${request}/threads`)).value);
    return threads
      .filter((thread) => !thread.isDeleted && !listOf(thread.comments)[0]?.isDeleted)
      .map((thread) => firstComment(request, thread));
  }

  async addComment(request: number, content: string): Promise<Comment> {
    // An active thread would block the merge under a policy that comments be resolved.
    const thread = { status: 'closed', comments: [{ parentCommentId: 0, commentType: 'text', content }] };
    return firstComment(request, await this.#ask('POST', `/pullRequests/${request}/threads`, thread));
  }

  editComment = ({ path }: Comment, content: string) => this.#ask('PATCH', path, { content });
  removeComment = ({ path }: Comment) => this.#ask('DELETE', path);

  #ask(method: string, path: string, content?: object, query = ''): Promise<Fields> {
    return this.api.ask(method, `_apis/git/repositories/${this.name}${path}?api-version=6.0${query}`, content);
  }

  #urlOf({ pullRequestId }: Fields): string {
    return `${this.api.root}/_git/${this.name}/pullrequest/${Number(pullRequestId)}`;
  }
}

function firstComment(request: number, thread: Fields): Comment {
  const { id, author, content } = listOf(thread.comments)[0] ?? {};
  const path = `/pullRequests/${request}/threads/${Number(thread.id)}/comments/${Number(id)}`;
  return { path, author: textIn(fieldsOf(author).id), body: textIn(content) };
}
