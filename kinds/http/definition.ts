import { isSafeMethod } from '../../environments/addresses.ts';
import {
  Flag,
  Json,
  MapOf,
  Name,
  ObjectOf,
  Optional,
  Quoted,
  Schema,
  type Static,
  Text,
} from '../../manifest-schema/formats/parts.ts';
import { anonymousField, type CommonSpec, headersField } from '../../manifest-schema/formats/specs.ts';
import { parsePath } from '../../manifest-schema/path.ts';
import type { KindDefinition } from '../definition.ts';
import { callsDestructiveVerb } from '../destructive.ts';
import { checkAddress } from './address-rules.ts';
import type { HttpTarget } from './target.ts';

const oneOrMore = Schema<string | string[]>({ type: ['string', 'number', 'boolean', 'array'], items: Text() });
const file = ObjectOf({ filename: Name(), contentType: Optional(Name()), content: Text() });
const part = Schema<string | Static<typeof file>>({ ...file, type: ['string', 'number', 'boolean', 'object'] });

const spec = ObjectOf({
  path: Optional(Text("Appended to the target's URL.")),
  url: Optional(Name('An absolute URL on the origin of a target.')),
  method: Optional(
    Quoted(undefined, { pattern: '^([A-Za-z-]+|\\$\\{.+\\})$', examples: ['GET', 'POST', 'PUT', 'PATCH', 'DELETE'] }),
  ),
  query: Optional(MapOf(oneOrMore, 'Query parameters; a list repeats the name.')),
  headers: headersField,
  body: Optional(Json('Text is sent as typed, anything else as JSON.')),
  form: Optional(MapOf(oneOrMore, 'A URL-encoded form; a list repeats the name.')),
  multipart: Optional(MapOf(part, 'Text fields, and files as {filename, contentType, content}.')),
  followRedirects: Optional(Flag('Default: true.')),
  repeatable: Optional(Flag('Sending it again does no harm, whatever its method: it may be retried and polled.')),
  anonymous: anonymousField,
});
export type HttpSpec = Static<typeof spec> & CommonSpec;

const requestFields = ['path', 'query', 'headers', 'body', 'form', 'multipart'] as const;
const methodOf = ({ method = 'GET' }: HttpSpec) => method.toUpperCase();

export const httpKind: KindDefinition<HttpSpec, HttpTarget> = {
  name: 'http',
  spec,
  subject: ['ok', 'status', 'headers', 'body', 'text', 'size', 'url', 'error', 'durationMs'],
  targetTypes: ['http'],
  load: () => import('./index.ts'),
  check(spec, findings) {
    findings.exactlyOne(spec, ['path', 'url']);
    findings.atMostOne(spec, ['body', 'form', 'multipart']);
    checkAddress(spec, findings);
  },
  repeatable: ({ method, repeatable }) => repeatable || isSafeMethod(method),
  canPoll: true,
  // Every status is an answer already, so this is for a test that expects no connection, and says so.
  allowError: ({ type }, assertions) =>
    type === 'network' && assertions.some(({ path }) => parsePath(path).field === 'error'),
  filling: { path: 'path', url: 'url' },
  addresses: ({ path, url }) => [{ at: [], path, url }],
  headers: ({ headers }) => headers,
  authoring: {
    usage: '{target, path, method?, query?, headers?, body?, form?, anonymous?, assertions}',
    summary: ({ method = 'GET', path }) => path && `${method} ${path}`,
    couldChangeData({ method, path, url, query = {}, headers = {} }) {
      const address = [path ?? url, ...Object.entries(query).map(([name, value]) => `${name}=${value}`)].join('&');
      const overrides = /[?&]_method=/i.test(address) || Object.keys(headers).some((name) => /method/i.test(name));
      return !isSafeMethod(method) || overrides || callsDestructiveVerb(address);
    },
    sends: (spec) => [...requestFields, 'url' as const].map((field) => ({ at: [field], value: spec[field] })),
    correctable: [...requestFields],
    weakening: {
      fields: ['method'],
      reason: (before, after) => (methodOf(before) === methodOf(after) ? undefined : 'it changes "method"'),
    },
    form: {
      fields: {
        method: { label: 'Method', options: ['GET', 'HEAD', 'OPTIONS', 'POST', 'PUT', 'PATCH', 'DELETE'] },
        path: { label: 'Path', hint: '/orders?status=open' },
        headers: { label: 'Headers', syntax: 'headers', hint: 'Authorization: Bearer ${api.TOKEN}' },
        body: { label: 'Body', syntax: 'json or text', hint: 'JSON or text' },
      },
      assertion: { path: 'status', op: 'equals', value: '200' },
    },
  },
};
