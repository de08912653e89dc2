import { jsonIn, textOf } from '../../environments/http/body.ts';
import type { HttpClient } from '../../environments/http/client.ts';
import { IncompleteError } from '../errors/incomplete-error.ts';
import { Cancellation } from '../process/cancellation.ts';
import { type Fields, fieldsOf, listOf } from '../values/values.ts';

const answerMs = 30_000;

export class Refusal extends IncompleteError {
  constructor(
    message: string,
    readonly status: number,
  ) {
    super(message);
  }

  /** Azure DevOps may answer a token that it does not know with a sign-in page, as 203. */
  get isAboutToken(): boolean {
    return [203, 401, 403].includes(this.status);
  }
}

/** For `catch`: gives undefined for a refusal, and throws anything else again. */
export function unlessRefused(error: unknown): undefined {
  if (!(error instanceof Refusal) || error.status >= 500) throw error;
}

/** A JSON API. It follows no redirect and no link, so its headers go nowhere else. */
export class Api {
  constructor(
    readonly http: HttpClient,
    readonly root: string,
    readonly headers: Record<string, string> = {},
  ) {}

  async send(method: string, path: string, content?: object) {
    const headers: Record<string, string> = { accept: 'application/json', ...this.headers };
    if (content) headers['content-type'] = 'application/json';
    const url = new URL(path, `${this.root}/`);
    const request = { method, url, headers, body: content && JSON.stringify(content), followRedirects: false };
    const response = await new Cancellation().within(answerMs, (limit) => this.http.send(request, limit), url.host);
    return { url, status: response.status, headers: response.headers, data: jsonIn(textOf(response)) as unknown };
  }

  async ask(method: string, path: string, content?: object): Promise<Fields> {
    return fieldsOf((await this.#accepted(method, path, content)).data);
  }

  /** Every item of a list whose `Link` header says whether there is another page. */
  async all(path: string): Promise<Fields[]> {
    const items: Fields[] = [];
    for (let page = 1; ; page++) {
      const { data, headers } = await this.#accepted('GET', `${path}&page=${page}`);
      items.push(...listOf(data));
      if (listOf(data).length === 0 || !/rel="next"/.test(String(headers.link))) return items;
    }
  }

  async #accepted(method: string, path: string, content?: object) {
    const answer = await this.send(method, path, content);
    const { url, status, data } = answer;
    if (status < 300 && status !== 203 && (typeof data === 'object' || method === 'DELETE')) return answer;
    const said = [fieldsOf(data), ...listOf(fieldsOf(data).errors)].flatMap(({ message }) => message ?? []).join(': ');
    const isMoved = status >= 300 && status < 400;
    const reason = isMoved
      ? 'a redirect, which is not followed; has the repository moved?'
      : this.http.secrets.redact(said).slice(0, 300);
    throw new Refusal(`${url.host} answered ${status} to ${method} ${url.pathname}${reason && ` (${reason})`}`, status);
  }
}
