import { type Fields, fieldsOf, listOf } from '../../values/values.ts';
import { through } from '../convert/references.ts';
import { plainText } from './fields.ts';
import type { Variables } from './variables.ts';

type Pair = [name: string, value: string];

/** What a request's auth adds to it, or why that is not carried over. */
export function credentialsOf(auth: Fields, variables: Variables, gaps: string[]): { header?: Pair; query?: Pair } {
  const type = plainText(auth.type);
  // v2.1 has a list of settings, and v2.0 an object.
  const settings = Array.isArray(auth[type])
    ? Object.fromEntries(listOf(auth[type]).map(({ key, value }) => [plainText(key), value]))
    : fieldsOf(auth[type]);
  const text = (key: string) => variables.fill(plainText(settings[key]), (reason) => gaps.push(reason));
  const secret = (key: string, name: string) => variables.hidden(text(key), name);

  switch (type) {
    case '':
    case 'noauth':
      return {};
    case 'bearer':
      return settings.token ? { header: ['Authorization', `Bearer ${secret('token', 'TOKEN')}`] } : {};
    case 'basic':
      return {
        header: [
          'Authorization',
          `Basic ${through(`${settings.password ? text('username') : secret('username', 'USER')}:${secret('password', 'PASSWORD')}`, 'base64')}`,
        ],
      };
    case 'apikey':
      return settings.key
        ? { [settings.in === 'query' ? 'query' : 'header']: [text('key'), secret('value', 'API_KEY')] }
        : {};
    case 'oauth2': {
      // Postman fetches no token in a run, and an export usually leaves out the one that it had.
      const token = settings.accessToken ? secret('accessToken', 'ACCESS_TOKEN') : variables.secret('ACCESS_TOKEN', '');
      if (settings.addTokenTo === 'queryParams') return { query: ['access_token', token] };
      return {
        header: [
          'Authorization',
          `${settings.headerPrefix === undefined ? 'Bearer' : text('headerPrefix').trim()} ${token}`.trim(),
        ],
      };
    }
    default:
      gaps.push(`its auth of the type "${type}" is not carried over`);
      return {};
  }
}
