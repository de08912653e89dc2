import { isSafeMethod } from '../../environments/addresses.ts';
import { responseFields } from '../../environments/http/subject.ts';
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
  Whole,
} from '../../manifest-schema/formats/parts.ts';
import {
  anonymousField,
  bodyField,
  type CommonSpec,
  formField,
  headersField,
  oneOrMore,
} from '../../manifest-schema/formats/specs.ts';
import { parsePath } from '../../manifest-schema/path.ts';
import { hasPlaceholder } from '../../manifest-schema/placeholders.ts';
import type { Findings } from '../../manifest-schema/problems.ts';
import { isNumeric } from '../../runner/values/numbers.ts';
import type { KindDefinition } from '../definition.ts';
import { callsDestructiveVerb } from '../destructive.ts';
import { checkAddress } from './address-rules.ts';
import { type Graphql, isQuery, methodOf } from './graphql.ts';
import type { HttpTarget } from './target.ts';

const partFields = ObjectOf({
  file: Optional(Name("A file to send, relative to the manifest's file.")),
  content: Optional(Text()),
  name: Optional(Name("Default: the part's key. With it, a name can come again after another.")),
  filename: Optional(Text("Default: the file's name, or none.")),
  contentType: Optional(Text("Default: by the file's ending. Empty for none.")),
});
type Part = string | Static<typeof partFields>;
const part = { ...partFields, type: ['string', 'number', 'boolean', 'object'] };
const parts = Schema<Part | Part[]>({ ...part, type: [...part.type, 'array'], items: part });

const spec = ObjectOf({
  path: Optional(Text("Appended to the target's URL.")),
  url: Optional(Name('An absolute URL on the origin of a target.')),
  pathAsIs: Optional(Flag('Sends "path" as it is typed: quotes, braces and dot segments too.')),
  method: Optional(
    Quoted(undefined, { pattern: '^([A-Za-z-]+|\\$\\{.+\\})$', examples: ['GET', 'POST', 'PUT', 'PATCH', 'DELETE'] }),
  ),
  query: Optional(MapOf(oneOrMore, 'Query parameters; a list repeats the name.')),
  headers: headersField,
  body: bodyField,
  bodyFile: Optional(Name("A file to send as it is, relative to the manifest's file.")),
  form: formField,
  multipart: Optional(MapOf(parts, 'Each value is text, {file}, {content, filename, contentType} or a list of those.')),
  graphql: Optional(
    ObjectOf({
      query: Name('The GraphQL document. Placeholders belong in "variables".'),
      variables: Optional({ ...Json("The values of the document's variables."), type: ['object', 'string'] }),
      operationName: Optional(Name('Which operation to run, where the document has several.')),
    }),
  ),
  stream: Optional(ObjectOf({ events: Whole({ minimum: 1, description: 'How many server-sent events to read.' }) })),
  followRedirects: Optional(Flag('Default: true.')),
  repeatable: Optional(Flag('Sending it again does no harm, whatever its method: it may be retried and polled.')),
  anonymous: anonymousField,
});
export type HttpSpec = Static<typeof spec> & CommonSpec;

const requestFields = ['path', 'query', 'headers', 'body', 'form', 'multipart', 'graphql'] as const;

function onlyReads(spec: HttpSpec): boolean {
  const method = methodOf(spec);
  return spec.graphql ? (method === 'POST' || isSafeMethod(method)) && isQuery(spec.graphql) : isSafeMethod(method);
}

function checkGraphql(graphql: Graphql, method: string, findings: Findings): void {
  if (hasPlaceholder(graphql.query))
    findings.report(['graphql', 'query'], 'a placeholder here would be read as GraphQL; pass its value in "variables"');
  else if (isSafeMethod(method) && !isQuery(graphql))
    findings.report(['method'], `only a GraphQL query may be sent with ${method}`);
}

/** `httpVersion equals 2` could never hold, and would look like a fault of the server. */
function checkVersions({ assertions = [] }: HttpSpec, findings: Findings): void {
  for (const [index, { path, op, value }] of assertions.entries())
    if (path === 'httpVersion' && /^(equals|notEquals|oneOf)$/.test(op) && [value].flat().some(isNumeric))
      findings.report(['assertions', index], 'httpVersion is text; quote the value: "1.1" or "2"');
}

/** The parts of a multipart body that are more than text. */
const partsOf = (multipart: NonNullable<HttpSpec['multipart']>) =>
  Object.entries(multipart).flatMap(([name, values]) =>
    [values]
      .flat()
      .flatMap((part, index) =>
        typeof part === 'string' ? [] : { at: ['multipart', name, ...(Array.isArray(values) ? [index] : [])], part },
      ),
  );

export const httpKind: KindDefinition<HttpSpec, HttpTarget> = {
  name: 'http',
  spec,
  subject: [...responseFields, 'events', 'error', 'durationMs'],
  targetTypes: ['http'],
  load: () => import('./index.ts'),
  check(spec, findings) {
    findings.exactlyOne(spec, ['path', 'url']);
    findings.atMostOne(spec, ['body', 'bodyFile', 'form', 'multipart', 'graphql']);
    findings.atMostOne(spec, ['pathAsIs', 'url']);
    findings.atMostOne(spec, ['pathAsIs', 'query']);
    if (spec.graphql) checkGraphql(spec.graphql, methodOf(spec), findings);
    if (spec.multipart)
      for (const { at, part } of partsOf(spec.multipart)) findings.at(...at).exactlyOne(part, ['file', 'content']);
    checkAddress(spec, findings);
    checkVersions(spec, findings);
  },
  repeatable: (spec) => spec.repeatable || onlyReads(spec),
  canPoll: true,
  // A status needs no `allowError`. It is for a test that expects the connection to fail, and asserts on `error`.
  allowError: ({ type }, assertions) =>
    type === 'network' && assertions.some(({ path }) => parsePath(path).field === 'error'),
  filling: { path: 'path', url: 'url' },
  files(spec) {
    if (spec.bodyFile) return [{ at: ['bodyFile'], name: spec.bodyFile }];
    if (!spec.multipart) return [];
    return partsOf(spec.multipart).flatMap(({ at, part }) =>
      part.file ? { at: [...at, 'file'], name: part.file } : [],
    );
  },
  addresses: ({ path, url }) => [{ at: [], path, url }],
  headers: ({ headers }) => headers,
  authoring: {
    usage:
      '{target, path, method?, query?, headers?, body?, form?, graphql?: {query, variables?}, stream?: {events}, anonymous?, assertions}',
    summary: (spec) => spec.path && `${methodOf(spec)} ${spec.path}`,
    couldChangeData(spec) {
      const { path, url, query = {}, headers = {} } = spec;
      const address = [path ?? url, ...Object.entries(query).map(([name, value]) => `${name}=${value}`)].join('&');
      const overrides = /[?&]_method=/i.test(address) || Object.keys(headers).some((name) => /method/i.test(name));
      return !onlyReads(spec) || overrides || callsDestructiveVerb(address);
    },
    sends: (spec) => [...requestFields, 'url' as const].map((field) => ({ at: [field], value: spec[field] })),
    // A correction to a GraphQL document could turn a query into a mutation.
    correctable: requestFields.filter((field) => field !== 'graphql'),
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
