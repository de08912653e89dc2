import type { Auth } from '../../manifest-schema/types.ts';
import { messageOf, TargetError } from '../../runner/errors/target-error.ts';
import { fieldsOf } from '../../runner/values/values.ts';
import { jsonIn, textOf } from './body.ts';
import { encodeFields } from './encode.ts';
import { isOutageStatus, type RawResponse } from './reply.ts';

type OAuth = Extract<Auth, { type: 'oauth2' }>;
type Post = (url: URL, headers: Record<string, string>, body: string) => Promise<RawResponse>;

export const basicCredentials = (username: string, password: string) =>
  Buffer.from(`${username}:${password}`).toString('base64');

/** A client-credentials token, fetched once for all tests and again when it is about to expire. */
export class OAuthToken {
  #token?: Promise<string>;
  #renewAt = Infinity;

  constructor(
    readonly auth: OAuth,
    readonly post: Post,
  ) {}

  get(): Promise<string> {
    if (!this.#token || performance.now() >= this.#renewAt) {
      this.#renewAt = Infinity;
      this.#token = this.#fetch();
    }
    return this.#token;
  }

  async #fetch(): Promise<string> {
    const { tokenUrl, clientId, clientSecret, scope, params } = this.auth;
    const url = new URL(tokenUrl);
    const request = (headers: Record<string, string>, fields: Record<string, string>) =>
      this.post(
        url,
        { ...headers, accept: 'application/json', 'content-type': 'application/x-www-form-urlencoded' },
        encodeFields({ grant_type: 'client_credentials', ...(scope ? { scope } : {}), ...params, ...fields }),
      ).catch((error) => {
        this.#renewAt = 0;
        throw new TargetError('outage', `no OAuth token could be fetched: ${messageOf(error)}`);
      });
    const asked = performance.now();
    const basic = basicCredentials(encodeURIComponent(clientId), encodeURIComponent(clientSecret));
    let response = await request({ authorization: `Basic ${basic}` }, {});
    // The standard lets a server take the credentials in the body, and some take them only there.
    if (response.status === 400 || response.status === 401) {
      response = await request({}, { client_id: clientId, client_secret: clientSecret });
    }
    const reply = jsonIn(textOf(response));
    const { access_token: token, expires_in: seconds, error, error_description: description } = fieldsOf(reply);
    if (response.status < 300 && typeof token === 'string' && token) {
      const lifetime = Number(seconds ?? Infinity) * 1000;
      this.#renewAt = asked + lifetime - Math.min(30_000, lifetime / 5);
      return token;
    }
    // Only an outage is retried. Retrying wrong credentials could lock the account.
    const isOutage = isOutageStatus(response.status);
    if (isOutage) this.#renewAt = 0;
    const said = [error, description].filter((text) => typeof text === 'string').join(': ');
    const detail = said && ` (${said})`;
    throw new TargetError(
      isOutage ? 'outage' : 'login',
      `${url.origin}${url.pathname} gave no OAuth token: status ${response.status}${detail}`,
    );
  }
}
