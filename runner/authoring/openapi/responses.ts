/** What an operation answers when it succeeds. */
import { equal, type Fields, fieldsOf, textIn } from '../../values/values.ts';
import { type ApiDocument, isJsonType, type Operation } from './document.ts';

interface Body {
  /** Of a JSON body. */
  schema?: unknown;
  /** The media type to ask for, where the document names one. */
  accept?: string;
  isStream?: boolean;
}

export interface Success extends Body {
  statuses: (number | string)[];
}

const streamType =
  /event-?stream|nd-?json|jsonl|json-?seq|stream\+json|json-stream|x-mixed-replace|(raw|multiplexed)-stream|;\s*stream=/i;

/** The first documented success status, and the others with the same body, since one schema must fit them all. */
export function successOf(document: ApiDocument, operation: Operation): Success {
  const responses = document.follow(operation.fields.responses);
  const codes = Object.keys(responses);
  const kinds = [/^2\d\d$/, /^2XX$/i, /^30[1-378]$/, /^default$/];
  const successes =
    kinds.map((kind) => codes.filter((code) => kind.test(code))).find((found) => found.length > 0) ?? [];
  const bodies = successes.map((code): Body => {
    // Beside other statuses, `default` usually describes errors.
    if (/^(204|205|3..)$/.test(code) || (code === 'default' && codes.length > 1)) return {};
    return bodyOf(document, operation, document.follow(responses[code]));
  });
  const alike = successes.filter((_, index) => equal(bodies[index]?.schema, bodies[0]?.schema));
  return { statuses: alike.map((code) => Number(code) || code), ...bodies[0] };
}

function bodyOf(document: ApiDocument, { fields, method }: Operation, response: Fields): Body {
  const produces = [fields.produces ?? document.root.produces ?? []].flat().map(String);
  const implied = Object.fromEntries((produces.length > 0 ? produces : ['*/*']).map((type) => [type, response]));
  const content = fieldsOf(response.content ?? implied);
  const types = Object.keys(content).sort((a, b) => Number(a.includes('*')) - Number(b.includes('*')));
  const whole = types.filter((type) => !streamType.test(type) && !document.follow(content[type]).itemSchema);
  const type = whole.find(isJsonType) ?? whole[0] ?? types[0];
  if (type === undefined) return {};
  const accept = /^(?!\*\/\*)[\w.+-]+\/[ -~]+$/.test(type) ? type : undefined;
  if (whole.length === 0) return { accept, isStream: true };
  const { schema } = document.follow(content[type]);
  const isFile = () => document.follow(schema).type === 'file' || document.follow(schema).format === 'binary';
  return { accept, schema: method === 'HEAD' || !isJsonType(type) || !schema || isFile() ? undefined : schema };
}

/** Why an operation is not one request with one answer, if it is not. Documents often say so only in words. */
export function endlessness(document: ApiDocument, operation: Operation, success: Success): string | undefined {
  const { fields, path, method } = operation;
  const parameters = document.parametersOf(operation);
  const schemes = [fields.schemes ?? document.root.schemes ?? 'http'].flat();
  const [lead = ''] = textIn(fields.description)
    .trim()
    .split(/\.\s|\n/, 1);
  const words = [textIn(fields.summary), lead];
  const isBare = method === 'GET' && !success.schema;
  const isSocket =
    '101' in document.follow(fields.responses) ||
    Boolean(fields['x-websocket']) ||
    schemes.every((scheme) => /^wss?$/.test(String(scheme))) ||
    parameters.some((one) => one.in === 'header' && /^(upgrade$|sec-websocket-)/i.test(String(one.name))) ||
    (isBare && (/\/(ws|websockets?)\/?$/i.test(path) || /web ?socket/i.test(words.join(' '))));
  if (isSocket) return 'it is a WebSocket or another upgrade, which an HTTP test cannot check';
  const streamsByDefault = (one: Fields) =>
    /^(stream|follow|watch)$/.test(String(one.name)) && (one.default ?? document.follow(one.schema).default) === true;
  const isStream =
    success.isStream ||
    parameters.some(streamsByDefault) ||
    (method === 'GET' && words.some((text) => /^(streams?|watch(es)?) /i.test(text))) ||
    (isBare && /\/(sse|stream)\/?$/i.test(path));
  return isStream ? 'it is a stream, which may never end; say what to read of it' : undefined;
}
