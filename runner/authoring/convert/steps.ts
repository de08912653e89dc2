/** Turns each call of a suite into a step that names a target, holds no secret and passes the validator. */
import type { HttpSpec } from '../../../kinds/http/definition.ts';
import { credentialIn, looksRandom, maskCredentials } from '../../../manifest-schema/credentials.ts';
import { expandTest } from '../../../manifest-schema/expand/plain-test.ts';
import { InvalidInput, problemsOf } from '../../../manifest-schema/problems.ts';
import type { Assertion, WrittenTest } from '../../../manifest-schema/types.ts';
import { builtIn } from '../../registry/built-in.ts';
import { fieldsOf, forEachString, isDeeperThan, mapChildren } from '../../values/values.ts';
import { portableSpec } from '../add/request.ts';
import type { Needs } from '../needs.ts';
import { couldChangeData } from '../safety/effects.ts';
import { namesCredential } from '../safety/portability.ts';
import { checkedTests } from '../writer/drafts.ts';
import { hideEchoes } from './echoes.ts';
import type { Call, Suite } from './suite.ts';
import { type Made, type Reading, Variables } from './variables.ts';

export interface Step
  extends Pick<
    Call,
    'scope' | 'group' | 'name' | 'gaps' | 'lost' | 'followsAll' | 'isScripted' | 'isRepeat' | 'isSkipped'
  > {
  index: number;
  /** Without its assertions. */
  spec: HttpSpec;
  checks: Assertion[][];
  extras: Assertion[];
  makes: Made[];
  reads: Set<Made>;
  writes: boolean;
}

/** An address as its base, which becomes a target, and the rest. A user and password stay with the request. */
function splitAddress(address: string): { base: string; user: string; rest: string } {
  const [, scheme = '', user = '', host = '', rest = ''] =
    /^()()(\0\w+\0)(?![:.@])(.*)$/s.exec(address) ?? /^([\w\0]+:\/\/)?([^/?#]*@)?([^/?#]*)(.*)$/s.exec(address) ?? [];
  return { base: scheme + host, user, rest: rest.startsWith('/') ? rest : `/${rest}` };
}

/** The commonest base is the named target. Each other gets that name and a number. */
function targetsOf({ calls, values }: Suite, named: string) {
  const variables = new Variables(values);
  const bases = calls.map((call, index) => {
    variables.enter(call, index, named);
    const { base } = splitAddress(call.request.address.trim());
    const known = variables
      .plainOf(base)
      ?.replace(/^(?!\w+:\/\/|$)/, 'http://')
      .replace(/\/+$/, '');
    const isCaptured = variables.startsWithCapture(base);
    variables.leave(call, index, { target: named, reads: new Set(), gaps: [] });
    return isCaptured ? undefined : known || base;
  });
  const uses = new Map<string, number>();
  for (const base of bases) if (base !== undefined) uses.set(base, (uses.get(base) ?? 0) + 1);
  const ranked = [...uses].sort(([, a], [, b]) => b - a).map(([base]) => base);
  const nameOf = (base?: string) =>
    base === undefined || base === ranked[0] ? named : `${named}-${ranked.indexOf(base) + 1}`;
  const mayShow = (base: string) =>
    !/[\0@?\s]/.test(base) && !credentialIn(base) && !base.split('/').slice(3).some(looksRandom);
  return { names: bases.map(nameOf), urls: new Map(ranked.map((base) => [nameOf(base), mayShow(base) ? base : ''])) };
}

/** `folder` is where the paths of files start. */
export async function stepsOf(suite: Suite, named: string, folder: string): Promise<{ steps: Step[]; needs: Needs[] }> {
  const { names, urls } = targetsOf(suite, named);
  const variables = new Variables(suite.values);
  const credentials = new Map<string, string>();
  const steps = suite.calls.map((call, index): Step => {
    const target = names[index] as string;
    const reading: Reading = { target, reads: new Set(), gaps: [...call.gaps] };
    variables.enter(call, index, target);
    const sent = specOf(call, variables, reading, credentials);
    const spec = { ...(call.isGraphql ? asGraphql(sent) : sent), ...variables.fill(call.options, reading) };
    const early = (one: Assertion) => (one.path.startsWith('\0') ? one : variables.fill(one, reading));
    const filled = [call.extras ?? [], ...call.checks].map((check) => check.map(early));
    const makes = variables.leave(call, index, reading);
    const late = (one: Assertion) => {
      if (!one.path.startsWith('\0')) return one;
      const { path, ...rest } = variables.fill(one, reading);
      return { path: path.slice('${'.length, -1), ...rest };
    };
    const [extras = [], ...checks] = filled.map((check) => check.map(late));
    const { scope, group, name, followsAll, isScripted, isRepeat, isSkipped } = call;
    return {
      ...{ index, scope, group: maskCredentials(group), name: maskCredentials(name), followsAll, spec, checks, extras },
      ...{
        isScripted,
        isRepeat,
        isSkipped,
        makes,
        reads: reading.reads,
        gaps: reading.gaps,
        lost: [...call.lost],
        writes: false,
      },
    };
  });
  hideEchoes(steps, credentials);
  await dropInvalid(steps, folder);
  for (const step of steps) step.writes = couldChangeData(expandTest(asTest(step), builtIn));

  const needs = Array.from(urls, ([target, url]): Needs => {
    const keysIn = (text: string) =>
      Array.from(text.matchAll(/\$\{([\w-]+)\.([\w-]+)/g))
        .filter(([, of]) => of === target)
        .map(([, , key = '']) => key);
    const sent = new Set<string>();
    forEachString(
      steps.map(({ spec }) => spec),
      (text, segments) => {
        if (namesCredential(String(segments.at(-1)))) for (const key of keysIn(text)) sent.add(key);
      },
    );
    const { secrets, vars } = variables.needsOf(target, sent);
    return { target, url, vars, secrets: [...new Set([...secrets, ...[...credentials.keys()].flatMap(keysIn)])] };
  });
  return { steps, needs };
}

function specOf(
  { request, isGraphql }: Call,
  variables: Variables,
  reading: Reading,
  credentials: Map<string, string>,
): HttpSpec {
  const { target } = reading;
  const given = request.address.trim();
  const isCaptured = variables.startsWithCapture(given);
  const { user, rest } = isCaptured ? { user: '', rest: `/${given}` } : splitAddress(given);
  const fill = (hex: string) => variables.placeholderOf(hex, reading);
  try {
    const { spec } = portableSpec({ ...request, address: `http://${user}host${rest}` }, target, undefined, {
      credentials,
      fill,
      keepsLayout: !isGraphql,
    });
    for (const [name] of request.headers)
      if (/^(proxy-authorization|expect)$/i.test(name)) reading.gaps.push(`its header ${name} is not carried over`);
    if (typeof spec.body === 'string' && spec.body.includes('| string | json}"'))
      reading.gaps.push('its JSON has both a variable outside quotes and a number that only text can spell');
    if (!isCaptured) return spec;
    const address = spec.path?.slice(1) ?? '';
    return /^\$\{[^}]*\}$/.test(address) ? { ...spec, path: address } : { ...spec, path: undefined, url: address };
  } catch (error) {
    if (!(error instanceof InvalidInput)) throw error;
    reading.gaps.push(error.message);
    return { target, path: '/' };
  }
}

function asGraphql({ body, ...spec }: HttpSpec): HttpSpec {
  const { query } = fieldsOf(body);
  const isPlain = typeof query === 'string' && query !== '' && !query.includes('${') && spec.method === 'POST';
  return isPlain ? { ...spec, graphql: body as HttpSpec['graphql'] } : { ...spec, body };
}

/** It compares captures, so it belongs to the step's flow. */
export const isOfFlow = ({ path }: Assertion) => path.startsWith('captured.');

export const assertionsOf = ({ checks, extras }: Step, ofFlow = false) =>
  [...extras, ...checks.flat()].filter((one) => isOfFlow(one) === ofFlow);

/** The start of a placeholder, whose brace is escaped within another's text, and the name of its capture. */
export const capturesRead = /(?<!\$)(\$(?:\{|\\+u007b))captured\.([\w-]+)/g;

const asTest = (step: Step): WrittenTest => ({
  key: `call.${step.index}`,
  requirement: 'R',
  name: 'A call',
  kind: 'http',
  spec: step.spec,
});

/** A manifest's reader has a limit, and a step lies some levels down. */
const isTooDeep = (value: unknown) => isDeeperThan(80, value);

function loseCheck(step: Step, assertion: Assertion, reason: string): void {
  if (assertionsOf(step).includes(assertion)) step.lost.push(reason);
  step.checks = step.checks.filter((check) => !check.includes(assertion));
  step.extras = step.extras.filter((other) => other !== assertion);
}

function loseRequest(step: Step, reason: string): void {
  step.spec = { target: step.spec.target, path: '/' };
  step.gaps.push(`its request cannot be written: ${reason}`);
}

/** What the validator refuses of a step becomes a lost check or a gap, so that one call cannot stop the whole suite. */
async function dropInvalid(steps: Step[], folder: string): Promise<void> {
  const alone = (value: unknown): unknown =>
    typeof value === 'string' ? value.replace(capturesRead, '$1earlier.$2') : mapChildren(value, alone);
  for (const step of steps) {
    for (const one of assertionsOf(step)) if (isTooDeep(one)) loseCheck(step, one, 'it is nested too deep');
    if (isTooDeep(step.spec)) loseRequest(step, 'it is nested too deep');
  }
  for (let round = 0; round < 3; round++) {
    const probes = steps.map((step) => {
      const assertions = assertionsOf(step);
      const capture = Object.fromEntries(
        step.makes.flatMap(({ capture }) => (capture ? [[capture.name, capture.path]] : [])),
      );
      const only = { kind: 'http', spec: { ...step.spec, assertions }, capture };
      return alone({ ...asTest(step), kind: 'flow', spec: { steps: [only] } });
    });
    const problems = await checkedTests(probes, builtIn, undefined, { folder }).then(() => [], problemsOf);
    if (problems.length === 0) return;
    const found = problems.map(({ path = '', message }) => {
      const [, index, place, capture] =
        /^tests\[(\d+)\](?:.*?\.assertions\[(\d+)\]|.*\.capture\W+([\w-]+))?/.exec(path) ?? [];
      const step = steps[Number(index)];
      if (!step) throw new InvalidInput(message);
      return { step, message, capture, assertion: assertionsOf(step)[Number(place)] };
    });
    for (const { step, message, capture, assertion } of found) {
      if (assertion) loseCheck(step, assertion, message);
      else if (capture !== undefined) {
        for (const made of step.makes) if (made.capture?.name === capture) made.capture.path = 'text';
        step.gaps.push(`its capture of "${capture}" is not valid: ${message}`);
      } else loseRequest(step, message);
    }
  }
}
