import type { HttpSpec } from '../../../kinds/http/definition.ts';
import { maskCredentials } from '../../../manifest-schema/credentials.ts';
import { expandTest } from '../../../manifest-schema/expand/plain-test.ts';
import { sha256 } from '../../../manifest-schema/hash.ts';
import { placeholdersIn } from '../../../manifest-schema/placeholders.ts';
import { fixtureKey } from '../../../manifest-schema/scopes.ts';
import type { Assertion, Requirement, WrittenTest } from '../../../manifest-schema/types.ts';
import { builtIn } from '../../registry/built-in.ts';
import { fieldsOf, forEachString, listOf } from '../../values/values.ts';
import { couldChangeData, disabled, requiringWrites } from '../safety/effects.ts';
import { headline, literal, slug } from '../safety/text.ts';
import type { Draft } from '../writer/drafts.ts';
import { isElsewhere, needsOf } from './access.ts';
import { type ApiDocument, type Operation, unlessOutside } from './document.ts';
import { Lists } from './lists.ts';
import { type GivenValues, ParameterValues } from './parameters.ts';
import { requestOf } from './request.ts';
import { ResponseSchemas } from './response-schemas.ts';
import { endlessness, type Success, successOf } from './responses.ts';

export interface OpenApiOptions {
  target: string;
  params?: GivenValues;
  /** Leaves tests that write enabled. */
  enable?: boolean;
}

/** `gaps` are reasons to disable the test. */
interface Call {
  spec: HttpSpec;
  gaps: string[];
  /** Of the response, as the document has it. */
  schema?: unknown;
}

export function testsFromOpenApi(document: ApiDocument, { target, params = new Map(), enable }: OpenApiOptions) {
  const operations = document.operations();
  const title = headline(fieldsOf(document.root.info).title);
  const schemas = new ResponseSchemas(document, prefixOf(target, title));
  const values = new ParameterValues(document, operations, params);
  const lists: Lists = new Lists(document, operations, target, params, (operation) => {
    const { spec, gaps } = callFor(operation);
    return gaps.length === 0 && !writes(spec) ? spec : undefined;
  });
  const hasOtherServer = isElsewhere(document, operations);
  /** What a list returns is somebody's data, so nothing that could change it is given its id. */
  const callFor = (operation: Operation): Call => {
    const alone = callOf(document, operation, target, values);
    if (hasOtherServer(operation))
      return { ...alone, gaps: [...alone.gaps, 'the document puts it on a server of its own; give it a target there'] };
    return writes(alone.spec) ? alone : callOf(document, operation, target, values, lists);
  };

  const keys = keysOf(operations, target);
  const tags = new Map(listOf(document.root.tags).map((tag) => [String(tag.name), tag.summary ?? tag.description]));
  const requirements = new Map<string, Requirement>();
  const calls = operations.map(callFor);
  const checks = schemas.forAll(calls.map(({ schema }) => schema));
  const counts = { carried: 0, total: operations.length, held: 0 };

  const drafts = operations.map(({ method, path, fields }, index): Draft => {
    const [tag] = Array.isArray(fields.tags) ? fields.tags : [];
    const requirement = String(tag ?? '').trim() || target;
    const about = tag === undefined ? title : headline(tags.get(requirement));
    requirements.set(requirement, { title: maskCredentials(about ?? requirement) });
    const { spec, gaps } = calls[index] as Call;
    const { schema, notes = [], gap } = checks[index] ?? {};
    const body: Assertion[] = schema === undefined ? [] : [{ path: 'body', op: 'schema', value: literal(schema) }];
    const name = maskCredentials(headline(fields.summary) ?? `${method} ${path}`);
    const whole = { ...spec, assertions: [...(spec.assertions ?? []), ...body] };
    const plain: WrittenTest = { key: keys[index] as string, requirement, name, kind: 'http', spec: whole };
    const test = writes(spec) ? requiringWrites(plain) : plain;
    const lacks = [...new Set([...gaps, ...(gap ? [gap] : [])])];
    const reasons = [...(test !== plain && !enable ? ['it could change data'] : []), ...lacks];
    if (lacks.length === 0) counts.carried++;
    if (lacks.length === 0 && reasons.length > 0) counts.held++;
    const comment = maskCredentials([...reasons, ...notes].join('; ')) || undefined;
    return { test: reasons.length > 0 ? disabled(test) : test, comment };
  });

  const specs = calls.map(({ spec }) => spec);
  const fixtures = usedBy(specs, lists.fixtures);
  const enabled = specs.filter((_, index) => drafts[index]?.test.enabled !== false);
  return {
    drafts,
    requirements: Object.fromEntries(requirements),
    shared: { fixtures, schemas: schemas.shared },
    needs: needsOf(document, operations, target, [enabled, usedBy(enabled, fixtures)]),
    counts,
    unusedParams: values.unused,
    missingParams: values.missingIn(calls.filter(({ spec }) => enable || !writes(spec)).flatMap(({ gaps }) => gaps)),
  };
}

const writes = (spec: HttpSpec) =>
  couldChangeData(expandTest({ key: '', requirement: '', name: '', kind: 'http', spec }, builtIn));

/** Two documents may be written for one target, and each have a schema called Error. */
const prefixOf = (target: string, title = '') =>
  [
    target,
    title
      .toLowerCase()
      .match(/\b(?!(?:api|rest)\b)[a-z0-9]+/g)
      ?.slice(0, 4)
      .join('-') ?? [],
  ]
    .flat()
    .join('.');

/** The fixtures that something reads, directly or not. */
function usedBy<T>(written: unknown, fixtures: Record<string, T>, used: Record<string, T> = {}): Record<string, T> {
  forEachString(written, (text) => {
    for (const { scope, key } of placeholdersIn(text)) {
      const [name] = fixtureKey(key);
      if (scope === 'fixture' && !(name in used)) usedBy(fixtures[name], fixtures, used)[name] = fixtures[name] as T;
    }
  });
  return used;
}

/** Keys that do not depend on the order of the operations. */
function keysOf(operations: Operation[], target: string): string[] {
  const keys = operations.map(({ method, path, fields }) => {
    const name = slug(String(fields.operationId ?? '')) || `${slug(method).toLowerCase()}.${slug(path) || 'root'}`;
    return `${target}.${name}`;
  });
  const uses = new Map<string, number>();
  for (const key of keys) uses.set(key, (uses.get(key) ?? 0) + 1);
  return operations.map(({ method, path }, index) => {
    const key = keys[index] as string;
    return uses.get(key) === 1 ? key : `${key}-${sha256(method + path).slice(0, 8)}`;
  });
}

/** An operation's request, and the check of its status. */
function callOf(document: ApiDocument, operation: Operation, target: string, values: ParameterValues, lists?: Lists) {
  const { method, path, unread } = operation;
  const call: Call = { spec: { target, method: method === 'GET' ? undefined : method, path: literal(path) }, gaps: [] };
  const { spec, gaps } = call;
  const orGap = (work: () => void) => unlessOutside(work, (reason) => void gaps.push(reason));
  if (unread) return { ...call, gaps: [unread] };
  orGap(() => {
    const made = requestOf(document, operation, target, values, lists);
    Object.assign(spec, made.request);
    gaps.push(...made.gaps);
  });
  orGap(() => {
    const success = successOf(document, operation);
    const { statuses, accept, schema } = success;
    const endless = endlessness(document, operation, success);
    if (endless) gaps.push(endless);
    // Since 3.1, an operation need not list its responses.
    else if (statuses.length === 0 && operation.fields.responses) gaps.push('the document names no status of success');
    if (accept) spec.headers = { ...spec.headers, Accept: literal(accept) };
    if (endless && /^text\/event-stream/i.test(accept ?? '')) spec.stream = { events: 1 };
    if (Number(statuses[0]) >= 300) spec.followRedirects = false;
    spec.assertions = [statusCheck(success)];
    call.schema = schema;
  });
  return call;
}

function statusCheck({ statuses }: Success): Assertion {
  if (typeof statuses[0] !== 'number') return { path: 'ok', op: 'equals', value: true };
  return statuses.length > 1
    ? { path: 'status', op: 'oneOf', value: statuses }
    : { path: 'status', op: 'equals', value: statuses[0] };
}
