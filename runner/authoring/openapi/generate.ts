import type { HttpSpec } from '../../../kinds/http/definition.ts';
import { maskCredentials } from '../../../manifest-schema/credentials.ts';
import { sha256 } from '../../../manifest-schema/hash.ts';
import type { Assertion, Requirement, WrittenTest } from '../../../manifest-schema/types.ts';
import { equal, fieldsOf, listOf } from '../../values/values.ts';
import { disabled, heldBack } from '../safety/effects.ts';
import { headline, literal, slug } from '../safety/text.ts';
import type { Draft } from '../writer/drafts.ts';
import { type ApiDocument, isJsonType, type Operation, OutsideReference } from './document.ts';
import { requestOf } from './request.ts';
import { ResponseSchemas } from './response-schemas.ts';

export function testsFromOpenApi(document: ApiDocument, target: string) {
  const schemas = new ResponseSchemas(document);
  const operations = document.operations();
  const keys = keysOf(operations, target);
  const tags = new Map(listOf(document.root.tags).map(({ name, description }) => [String(name), description]));
  const requirements = new Map<string, Requirement>();

  const drafts = operations.map((operation, index): Draft => {
    const { method, path, fields } = operation;
    const [tag] = Array.isArray(fields.tags) ? fields.tags : [];
    const requirement = String(tag ?? '').trim() || target;
    const title = headline(tag === undefined ? fieldsOf(document.root.info).title : tags.get(requirement));
    requirements.set(requirement, { title: maskCredentials(title ?? requirement) });
    const { spec, gaps, notes } = specOf(document, schemas, operation, target);
    const name = maskCredentials(headline(fields.summary) ?? `${method} ${path}`);
    const test: WrittenTest = { key: keys[index] as string, requirement, name, kind: 'http', spec };
    return heldBack({
      test: gaps.length > 0 ? disabled(test) : test,
      comment: [...gaps, ...notes].join('; ') || undefined,
    });
  });
  return { drafts, requirements: Object.fromEntries(requirements) };
}

/** Keys that do not depend on the order of the operations. */
function keysOf(operations: Operation[], target: string): string[] {
  const keys = operations.map(({ method, path, fields }) => {
    const name = slug(String(fields.operationId ?? '')) || `${method.toLowerCase()}.${slug(path) || 'root'}`;
    return `${target}.${name}`;
  });
  const uses = new Map<string, number>();
  for (const key of keys) uses.set(key, (uses.get(key) ?? 0) + 1);
  return operations.map(({ method, path }, index) => {
    const key = keys[index] as string;
    return uses.get(key) === 1 ? key : `${key}-${sha256(method + path).slice(0, 8)}`;
  });
}

/** `gaps` are reasons to disable the test; `notes` only tell what it leaves unchecked. */
function specOf(document: ApiDocument, schemas: ResponseSchemas, operation: Operation, target: string) {
  const spec: HttpSpec = { target, method: operation.method === 'GET' ? undefined : operation.method };
  const assertions: Assertion[] = [];
  const gaps: string[] = [];
  const notes: string[] = [];
  const catchOutsideReference = (work: () => void) => {
    try {
      work();
    } catch (error) {
      if (!(error instanceof OutsideReference)) throw error;
      if (!gaps.includes(error.message)) gaps.push(error.message);
    }
  };
  spec.path = literal(operation.path);
  catchOutsideReference(() => {
    const made = requestOf(document, operation, target);
    Object.assign(spec, made.request);
    gaps.push(...made.gaps);
  });
  catchOutsideReference(() => {
    const { statuses, written, accept } = successOf(document, operation);
    const [status] = statuses;
    if (status === undefined) gaps.push('the document names no status of success');
    if (typeof status !== 'number') assertions.push({ path: 'ok', op: 'equals', value: true });
    else if (statuses.length > 1) assertions.push({ path: 'status', op: 'oneOf', value: statuses });
    else assertions.push({ path: 'status', op: 'equals', value: status });
    if (Number(status) >= 300) spec.followRedirects = false;
    if (written === undefined) return;
    if (accept) spec.headers = { ...spec.headers, Accept: literal(accept) };
    const made = schemas.standalone(written);
    assertions.push({ path: 'body', op: 'schema', value: literal(made.schema) });
    notes.push(...made.notes);
  });
  return { spec: { ...spec, assertions }, gaps, notes };
}

/** The first documented success status, and the others with the same body, since one schema must fit them all. */
function successOf(document: ApiDocument, { fields, method }: Operation) {
  const responses = fieldsOf(fields.responses);
  const codes = Object.keys(responses);
  const kinds = [/^2\d\d$/, /^2XX$/i, /^30[1-378]$/, /^default$/];
  const successes =
    kinds.map((kind) => codes.filter((code) => kind.test(code))).find((found) => found.length > 0) ?? [];
  const bodies = successes.map((code): { written?: unknown; accept?: string } => {
    // Beside other statuses, `default` usually describes errors.
    if (method === 'HEAD' || /^(204|205|3..)$/.test(code) || (code === 'default' && codes.length > 1)) return {};
    const response = document.follow(responses[code]);
    const produces = [fields.produces ?? document.root.produces ?? 'application/json'].flat().map(String);
    const content = fieldsOf(response.content ?? Object.fromEntries(produces.map((type) => [type, response])));
    const type = Object.keys(content).find(isJsonType);
    const written = type && fieldsOf(content[type]).schema;
    if (!written || fieldsOf(written).type === 'file' || fieldsOf(written).format === 'binary') return {};
    return { written, accept: Object.keys(content).length > 1 ? type : undefined };
  });
  const alike = successes.filter((_, index) => equal(bodies[index]?.written, bodies[0]?.written));
  return { statuses: alike.map((code) => Number(code) || code), ...bodies[0] };
}
