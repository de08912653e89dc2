import type { Variables } from '../../environments/environment.ts';
import { textOf } from '../../environments/http/body.ts';
import { HttpClient } from '../../environments/http/client.ts';
import { Secrets } from '../../environments/secrets.ts';
import { InvalidInput } from '../../manifest-schema/problems.ts';
import { IncompleteError } from '../errors/incomplete-error.ts';
import { TargetError } from '../errors/target-error.ts';
import type { Cancellation } from '../process/cancellation.ts';
import { parseDocument } from '../values/json.ts';
import { type Fields, isObject } from '../values/values.ts';

/** The server is unreachable or busy, so a retry may succeed. */
export class Unavailable extends IncompleteError {}

/** A client for the API of `verdict serve`. */
export class RemoteServer {
  readonly #http: HttpClient;
  readonly #token?: string;
  readonly #base: URL;

  constructor(address: string, variables: Variables) {
    this.#http = new HttpClient({ variables });
    this.#token = variables.VERDICT_TOKEN?.trim();
    const url = URL.parse(address);
    if (!url || !/^https?:$/.test(url.protocol))
      throw new InvalidInput('--server takes a URL, such as http://127.0.0.1:4600');
    if (url.username || url.password) throw new InvalidInput('--server takes no password; set VERDICT_TOKEN');
    this.#base = new URL(url.origin + url.pathname.replace(/\/*$/, '/'));
  }

  /** Returns the JSON object of a 2xx response. Throws `InvalidInput` if the server rejects the request as invalid. */
  async ask(method: string, path: string, cancellation: Cancellation, body?: string | Buffer): Promise<Fields> {
    const headers: Record<string, string> = this.#token ? { authorization: `Bearer ${this.#token}` } : {};
    if (body !== undefined)
      headers['content-type'] = method === 'PUT' ? 'application/octet-stream' : 'application/json';
    const request = { method, url: new URL(path, this.#base), headers, body };
    const response = await this.#http.send(request, cancellation).catch((error) => {
      throw error instanceof TargetError ? new Unavailable(error.message) : error;
    });
    const { status } = response;
    const answer = objectIn(textOf(response));
    if (status < 300 && answer) return answer;
    if (status < 300) throw this.notVerdict();
    const said = typeof answer?.error === 'string' ? answer.error : undefined;
    const cause = said && new Secrets(this.#token ? [this.#token] : []).redact(said);
    if (cause && [400, 409, 413].includes(status)) throw new InvalidInput(cause);
    const hint = this.#token ? 'it does not accept VERDICT_TOKEN' : 'it needs a token; set VERDICT_TOKEN';
    const detail = status === 401 ? hint : cause;
    const message = `${this.#base.origin} answered ${status}${detail ? `: ${detail}` : ''}`;
    throw [429, 502, 503, 504].includes(status) ? new Unavailable(message) : new IncompleteError(message);
  }

  notVerdict(): Error {
    return new IncompleteError(`${this.#base.origin} does not answer as "verdict serve" does`);
  }
}

function objectIn(text: string): Fields | undefined {
  try {
    const value = parseDocument(text);
    return isObject(value) ? value : undefined;
  } catch {
    return undefined;
  }
}
