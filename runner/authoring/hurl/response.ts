/** Turns what an entry says of its response into a call's checks and captures. */
import { STATUS_CODES } from 'node:http';
import type { Assertion } from '../../../manifest-schema/types.ts';
import { judge } from '../../assertions/judge.ts';
import { expression } from '../convert/references.ts';
import { attempt, refuse } from '../convert/refusal.ts';
import type { Call } from '../convert/suite.ts';
import { assertionsFor, betweenParts } from './predicates.ts';
import { headerSource, type Source, single, sourceOf } from './queries.ts';
import { loneName, type Scope } from './scope.ts';
import { type Assert, hasTemplate, type Response, type Value } from './syntax.ts';

const textsOf = (values: Value[]) => values.flatMap((value) => ('text' in value ? value.text : []));

/** What a response's checks expect of a header. */
export const expectedOf = ({ headers, asserts }: Response, name: RegExp) => [
  ...headers.filter(([header]) => name.test(header)).map(([, value]) => value),
  ...asserts
    .filter(({ terms: [query] }) => query?.name === 'header' && name.test(textsOf(query.args).join()))
    .map(({ predicate, not }) => (not ? '' : textsOf(predicate.args).join())),
];

/** `read` gives the bytes of a file that the entry names. */
export function addResponse(response: Response, scope: Scope, read: (name: string) => Buffer): void {
  const { call } = scope;
  const { line, version, status, headers, body } = response;
  const check = (at: number, make: () => Assertion[], to = call) =>
    attempt(
      () => to.checks.push(make()),
      (reason) => call.lost.push(`line ${at}: ${reason}`),
    );
  const inline = (value: Value): Value =>
    value.type === 'file' ? { type: 'bytes', bytes: read(scope.plain(value.text, "a file's name")) } : value;
  const equal = (source: Source, value: Value) => assertionsFor(source, { name: '==', args: [value] }, false, scope);
  const saysJson = !expectedOf(response, /^content-type$/i).some((type) => /^text\/(plain|html)/.test(type));

  if (status !== undefined) check(line, () => [{ path: 'status', op: 'equals', value: status }]);
  if (version)
    check(line, () =>
      version === '1.1' || version === '2'
        ? [{ path: 'httpVersion', op: 'equals', value: version }]
        : refuse(`Verdict does not report HTTP/${version}`),
    );

  const captured: Source[] = [];
  for (const { name, terms, redact, line } of response.captures) {
    const source = attempt(
      () => {
        if (ownerOf(terms, scope) !== call) refuse('it reads a variable of an earlier entry');
        const found = sourceOf(terms, scope, saysJson);
        return /^(body|bytes|hex|flag)$/.test(found.type ?? '') ? refuse('Verdict captures no such value') : found;
      },
      (reason) => call.lost.push(`line ${line}, the capture of "${name}": ${reason}`),
    );
    const alias = scope.capture(name, source, redact);
    if (!source) call.spoils?.push(alias);
    else {
      call.captures = { ...call.captures, [alias]: single(source).path };
      captured.push(redact ? { ...source, path: `${single(source).path} | string | sha256`, type: 'text' } : source);
    }
  }

  for (const [given, text] of headers)
    check(line, () => {
      const source = headerSource(scope.plain(given, "a header's name"));
      const isRepeated = headers.filter(([other]) => other.toLowerCase() === given.toLowerCase()).length > 1;
      const value: Value = { type: 'text', text };
      return source.type === 'cookies' || isRepeated
        ? assertionsFor(source, { name: 'includes', args: [value] }, false, scope)
        : equal(source, value);
    });

  for (const { terms, predicate, not, line } of response.asserts) {
    const owner = ownerOf(terms, scope);
    const make = () => {
      if (owner !== call && [...terms, predicate].some(({ args }) => textsOf(args).some(hasTemplate)))
        refuse('it compares two variables');
      const source = sourceOf(terms, scope, saysJson);
      const own = ownCaptureIn(predicate, scope);
      if (own && owner === call && !not) return betweenParts(source, predicate.name, own);
      return assertionsFor(source, { ...predicate, args: predicate.args.map(inline) }, not, scope);
    };
    check(line, make, owner);
  }

  if (body)
    check(line, () => {
      if (body.type === 'text' && body.form === 'graphql') refuse('it expects a GraphQL query as the body');
      return equal({ path: 'text', type: body.type === 'text' ? 'text' : 'body' }, inline(body));
    });

  // Hurl fails on a capture that finds nothing, even one that nothing reads.
  const checked = new Set(call.checks.flat().flatMap(({ path, op }) => (op === 'missing' ? [] : path)));
  for (const source of captured)
    if (!checked.has(source.path))
      call.extras?.push(...assertionsFor(source, { name: 'exists', args: [] }, false, scope));
}

/** Where the same entry captures the variable that a predicate compares with. */
function ownCaptureIn({ args: [operand] }: Assert['predicate'], scope: Scope): Source | undefined {
  const { call, source } = (operand?.type === 'template' && scope.get(loneName(operand.text) ?? '')?.capture) || {};
  return call === scope.call ? source : undefined;
}

/** A variable is checked where it was captured. */
function ownerOf([query]: Assert['terms'], scope: Scope): Call {
  const name = query?.name === 'variable' ? textsOf(query.args).join() : '';
  return scope.get(name)?.capture?.call ?? scope.call;
}

/** Verdict fails a status outside 2xx unless an assertion reads it, and a 5xx unless one names it. */
export async function acceptStatuses(call: Call): Promise<void> {
  const own = call.checks.flat().filter(({ path }) => /^status\b/.test(path));
  if (own.some(({ path, op }) => path === 'status' && op === 'equals')) return;
  const known = own.filter(({ path, value }) => !hasTemplate(path + String(value)));
  const accepted: number[] = [];
  for (const status of Object.keys(STATUS_CODES).map(Number)) {
    const judgements = status < 200 ? undefined : await judge(known, { status });
    if (judgements?.every(({ passed }) => passed)) accepted.push(status);
  }
  // As a placeholder, the list takes one line and not sixty.
  const value = expression(JSON.stringify(accepted));
  if (accepted.some((status) => status >= 500)) call.extras?.push({ path: 'status', op: 'oneOf', value });
  else if (!own.some(({ path }) => path === 'status')) call.extras?.push({ path: 'status', op: 'exists' });
}
