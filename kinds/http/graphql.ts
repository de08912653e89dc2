import type { Assertion } from '../../manifest-schema/types.ts';
import { asText } from '../../runner/values/json.ts';
import { fieldsOf, isObject } from '../../runner/values/values.ts';
import type { Fault } from '../kind.ts';

export interface Graphql {
  query: string;
  variables?: unknown;
  operationName?: string;
}

export const methodOf = ({ method, graphql }: { method?: string; graphql?: Graphql }) =>
  method?.toUpperCase() ?? (graphql ? 'POST' : 'GET');

/** Comments, block strings, strings, names, and any other sign. */
const tokens = /#[^\n\r]*|"""(?:\\"""|[\s\S])*?"""|"(?:\\.|[^"\\\n\r])*"|@?\w+|[^\s,]/g;

/** The operations of a document. None if it cannot be read. */
function operationsIn(query: string): { type: string; name?: string }[] {
  const operations = [];
  let head: string[] = [];
  let depth = 0;
  for (const [token] of query.matchAll(tokens)) {
    if (token === '"') return [];
    if (/^[#"]/.test(token)) continue;
    if (depth === 0 && token === '{') {
      const [type = 'query', name] = head;
      if (type !== 'fragment') operations.push({ type, name });
      head = [];
    } else if (depth === 0) head.push(token);
    if (token === '{' || token === '(') depth++;
    else if ((token === '}' || token === ')') && --depth < 0) return [];
  }
  return depth === 0 && head.length === 0 ? operations : [];
}

/** Whether the operation that the server will run is certain to be a query. */
export function isQuery({ query, operationName }: Graphql): boolean {
  const all = operationsIn(query);
  const named = all.filter(({ name }) => operationName !== undefined && name === operationName);
  const candidates = named.length > 0 ? named : all;
  return candidates.length > 0 && candidates.every(({ type }) => type === 'query');
}

const errorsPath = /^(?:\$\.)?(?:body|events\[([^\]]*)\]\.data)(?:\.errors(?![\w-])|\[(["'])errors\2\])/;

/** Of a response's body or, with a stream, of each of its events. */
export function graphqlFault(
  ok: boolean,
  body: unknown,
  events?: { data: unknown }[],
  assertions: Assertion[] = [],
): Fault | undefined {
  const reads = assertions.map(({ path }) => errorsPath.exec(path)).filter((match) => match !== null);
  if (!events)
    return replyFault(
      ok,
      body,
      reads.some(([, selector]) => selector === undefined),
    );
  // The event that ends a subscription has no data.
  const replies = events.filter(({ data }) => data !== '');
  if (replies.length === 0) return { verdict: 'failed', message: 'no event holds a GraphQL reply' };
  // An index reads one event's errors. Any other selector may read them all.
  const isRead = (event: object) =>
    reads.some(
      ([, selector]) => selector && (!/^\s*-?\d+\s*$/.test(selector) || events.at(Number(selector)) === event),
    );
  return replies.map((event) => replyFault(ok, event.data, isRead(event))).find(Boolean);
}

function replyFault(ok: boolean, body: unknown, areErrorsRead: boolean): Fault | undefined {
  const { data, errors: given } = fieldsOf(body);
  const errors = [given ?? []].flat();
  if (errors.length === 0) {
    const message = 'the response is not a GraphQL reply: it has neither data nor errors';
    return ok && !isObject(data) ? { verdict: 'failed', message } : undefined;
  }
  if (areErrorsRead) return undefined;
  const said = errors.map((error) => asText((isObject(error) && error.message) || error)).join('; ');
  return { verdict: 'failed', message: `the reply has errors, and no assertion reads them: ${said}` };
}
