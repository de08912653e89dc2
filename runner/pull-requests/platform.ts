/** What Verdict needs from a service that hosts pull requests. */

export interface PullRequest {
  number: number;
  url: string;
  title: string;
  isDraft: boolean;
  head: string;
  base: string;
  commit: string;
  isFromFork: boolean;
}

export interface Wording {
  title: string;
  body: string;
  isDraft: boolean;
}

export interface Comment {
  /** Where the API has it. */
  path: string;
  author: string;
  isByApp?: boolean;
  body: string;
}

export interface Platform {
  /** The most characters in a request's description, and in a comment. */
  limits: { description: number; comment: number };
  defaultBranch(): Promise<string>;
  openRequests(): Promise<PullRequest[]>;
  /** Gives the new request's URL. */
  open(head: string, base: string, wording: Wording): Promise<string>;
  update(request: PullRequest, wording: Wording): Promise<void>;
  /** Tells the token's own comments from others. Undefined if the token may not ask whose it is. */
  ownership(): Promise<((comment: Comment) => boolean) | undefined>;
  comments(request: number): Promise<Comment[]>;
  addComment(request: number, body: string): Promise<Comment>;
  editComment(comment: Comment, body: string): Promise<unknown>;
  removeComment(comment: Comment): Promise<unknown>;
}
