import { setTimeout as sleep } from 'node:timers/promises';
import { type Fields, fieldsOf, listOf, textIn } from '../values/values.ts';
import { type Api, Refusal, unlessRefused } from './api.ts';
import type { Comment, Platform, PullRequest, Wording } from './platform.ts';

const draftMark = /^(WIP:|\[WIP\])\s*/i;
const titleOf = ({ title, isDraft }: Wording) => (isDraft ? `WIP: ${title}` : title);

/** Gitea and GitHub share most of an API. In Gitea, a draft is a request whose title starts with "WIP:". */
export class Gitea implements Platform {
  readonly limits = { description: 65_536, comment: 65_536 };
  protected readonly pageSize: string = 'limit=50';
  protected readonly repository: string;

  constructor(
    readonly api: Api,
    name: string,
  ) {
    this.repository = `repos/${name}`;
  }

  async defaultBranch(): Promise<string> {
    return textIn((await this.api.ask('GET', this.repository)).default_branch);
  }

  async openRequests(): Promise<PullRequest[]> {
    const list = () => this.api.all(`${this.repository}/pulls?state=open&${this.pageSize}`);
    const requests = await list().catch((error) => {
      if (error instanceof Refusal && error.status === 404) return this.#untilNotEmpty().then(list);
      throw error;
    });
    return requests.map((request) => {
      const [head, base, title] = [fieldsOf(request.head), fieldsOf(request.base), textIn(request.title)];
      return {
        number: Number(request.number),
        url: textIn(request.html_url),
        title: title.replace(draftMark, ''),
        isDraft: request.draft === true || draftMark.test(title),
        head: textIn(head.ref),
        base: textIn(base.ref),
        commit: textIn(head.sha),
        isFromFork: fieldsOf(head.repo).full_name !== fieldsOf(base.repo).full_name,
      };
    });
  }

  open(head: string, base: string, wording: Wording): Promise<string> {
    return this.create({ head, base, title: titleOf(wording), body: wording.body });
  }

  async update({ number }: PullRequest, wording: Wording): Promise<void> {
    await this.edit(number, { title: titleOf(wording), body: wording.body });
  }

  async ownership(): ReturnType<Platform['ownership']> {
    const user = await this.api.ask('GET', 'user').catch(unlessRefused);
    return user && (({ author }) => author === user.login);
  }

  async comments(request: number): Promise<Comment[]> {
    const all = await this.api
      .all(`${this.repository}/issues/${request}/comments?${this.pageSize}`)
      .catch(async (error) => {
        // Gitea answers 500 here for a number that it does not have, and 404 there.
        if (error instanceof Refusal && error.status === 500)
          await this.api.ask('GET', `${this.repository}/pulls/${request}`);
        throw error;
      });
    return all.map((comment) => this.#commentOf(comment));
  }

  async addComment(request: number, body: string): Promise<Comment> {
    return this.#commentOf(await this.api.ask('POST', `${this.repository}/issues/${request}/comments`, { body }));
  }

  editComment = ({ path }: Comment, body: string) => this.api.ask('PATCH', path, { body });
  removeComment = ({ path }: Comment) => this.api.ask('DELETE', path);

  protected async create(fields: Fields): Promise<string> {
    return textIn((await this.api.ask('POST', `${this.repository}/pulls`, fields)).html_url);
  }

  protected edit(number: number, fields: Fields): Promise<Fields> {
    return this.api.ask('PATCH', `${this.repository}/pulls/${number}`, fields);
  }

  /** For a moment after its first push, Gitea still takes a repository for empty, and knows of no requests in it. */
  async #untilNotEmpty(): Promise<void> {
    for (let tries = 40; tries > 0 && (await this.api.ask('GET', this.repository)).empty; tries--) await sleep(250);
  }

  #commentOf({ id, user, body }: Fields): Comment {
    const { login, type } = fieldsOf(user);
    const path = `${this.repository}/issues/comments/${Number(id)}`;
    return { path, author: textIn(login), isByApp: type === 'Bot', body: textIn(body) };
  }
}

/** Where a repository's plan or the token allows no draft, the title says it, as in Gitea. */
export class GitHub extends Gitea {
  protected override readonly pageSize = 'per_page=100';

  override async open(head: string, base: string, wording: Wording): Promise<string> {
    const { title, body, isDraft } = wording;
    try {
      return await this.create({ head, base, title, body, draft: isDraft });
    } catch (error) {
      if (error instanceof Refusal && error.status === 422 && /draft/i.test(error.message))
        return super.open(head, base, wording);
      throw error;
    }
  }

  override async update(request: PullRequest, wording: Wording): Promise<void> {
    const { title, body, isDraft } = wording;
    const { node_id: id, draft } = await this.edit(request.number, { title, body });
    if (Boolean(draft) === isDraft) return;
    // Only GraphQL can change this. On a server of one's own it is beside /api/v3.
    const mutation = isDraft ? 'convertPullRequestToDraft' : 'markPullRequestReadyForReview';
    const query = `mutation($id: ID!) { ${mutation}(input: {pullRequestId: $id}) { clientMutationId } }`;
    const path = this.api.root.endsWith('/v3') ? '../graphql' : 'graphql';
    const answer = await this.api.ask('POST', path, { query, variables: { id } }).catch(unlessRefused);
    if (isDraft && (!answer || listOf(answer.errors).length > 0)) await super.update(request, wording);
  }

  /** The token of a workflow, or of another app, has no user. */
  override async ownership(): ReturnType<Platform['ownership']> {
    return (await super.ownership()) ?? (({ isByApp }) => Boolean(isByApp));
  }
}
