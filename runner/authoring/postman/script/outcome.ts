/** Turns what a request's test scripts do into its assertions and captures. */
import { maskCredentials } from '../../../../manifest-schema/credentials.ts';
import type { Assertion } from '../../../../manifest-schema/types.ts';
import { fieldsOf, mapChildren } from '../../../values/values.ts';
import { attempt, NotCarried } from '../../convert/refusal.ts';
import type { Call } from '../../convert/suite.ts';
import { asOnePath, withAlternativesJoined } from './alternatives.ts';
import { all, assertionsOf, atomsOf, type Claim, codesOf, idOf, not, type Plain, partsOf } from './claims.ts';
import type { Effects, Setting } from './effects.ts';
import { Facts } from './facts.ts';
import { isAboutFailure, isGoodNews, usualAmong } from './news.ts';
import { assertIntact, isSpelledOut, Read, valuesIn } from './values.ts';

const isPlain = (claim: Claim) => new Set(atomsOf(claim).map(({ at }) => at.root)).size <= 1;
const isWithin = (inner: Read, outer: Read) => outer.holds(inner) && inner.keys.length > outer.keys.length;

/** Whether it is about the rest of a response whose status is neither 200 nor 201. */
const isForOtherStatus = (claim: Claim) =>
  partsOf(claim).some((part) => {
    const usual = new Facts();
    usual.codes = [200, 201];
    return !isPlain(part) && usual.simplify(part) === true;
  });

const noting = <T>(lost: string[], run: () => T) => attempt(run, (what) => lost.push(`${what} is not understood`));

type Outcome = Pick<Call, 'checks' | 'extras' | 'lost'>;

export function outcomeOf(effects: Effects): Outcome {
  const { lost, settings, variables } = effects;
  const outcome = noting(lost, () => settle(effects));
  if (!outcome) for (const { scope, name } of settings) variables.set(scope, name, new Error());
  return outcome ?? { checks: [], lost };
}

function settle(effects: Effects): Outcome {
  const { facts, variables, lost, extras } = effects;
  const assumed: Claim[] = [];
  const assume = (claim: Claim) => {
    assumed.push(claim);
    facts.learn(claim);
  };
  /** Whether to take it that a guard holds, and to assert so. That asks more than the script, never less. */
  const isUsual = (guard: Claim, isInherited: boolean) =>
    partsOf(guard).every((part) => {
      const codes = codesOf(part);
      if (!codes) return !isInherited && isGoodNews(part) && isPlain(part);
      const usual = usualAmong(facts.codes).filter((code) => codes.includes(code));
      return facts.codes.length > 99 && usual.length > (isInherited ? 1 : 0) && !isAboutFailure(part, facts.codes);
    });
  const claims = effects.checks.flatMap(({ claims, isInherited }) => claims.map((claim) => ({ claim, isInherited })));
  for (const { claim } of claims) facts.learn(claim);

  const { course } = effects.request;
  for (const stop of effects.stops) {
    const left = facts.simplify(stop);
    if (left === true) effects.next = null;
    else if (codesOf(left)?.includes(200) === false) {
      // A run that ends on a bad status is taken to have failed.
      assume(not(left));
      course.hasStop = true;
    } else {
      effects.gaps.push('setNextRequest() under this condition is not understood');
      course.mayJumpTo(null);
    }
  }

  const isUsed = ({ name }: Setting) => variables.mentions.isRead(name) || effects.readBack.has(name);
  effects.settings = withAlternativesJoined(effects);
  const settings = effects.settings.filter(isUsed);
  for (const { guard, isInherited, value } of settings) {
    const left = facts.simplify(guard);
    if (typeof left === 'boolean' || value === undefined || !isUsual(left, isInherited)) continue;
    // A refusal is not expected to bring what `if (body.token)` looks for.
    assume(facts.codes.some((code) => code < 400) ? left : not(left));
  }
  for (const { guard } of effects.sent) {
    const left = facts.simplify(guard);
    const isUsualStatus = usualAmong(facts.codes).some((code) => codesOf(left)?.includes(code));
    if (left !== true && isUsualStatus && !isAboutFailure(left, facts.codes)) assume(left);
  }
  // A lone `if (the status is 200) { check the body }` becomes both, as it would check nothing of another status.
  const expectsOthers = claims.some(({ claim, isInherited }) => !isInherited && isForOtherStatus(claim));
  for (const { claim, isInherited } of [...claims, ...effects.needs.map((claim) => ({ claim, isInherited: false }))])
    for (const part of partsOf(facts.simplify(claim)).filter((one) => !isPlain(one))) {
      const outside = partsOf(part, 'any').filter((one) =>
        atomsOf(one).every(({ at }) => /^(status|headers)/.test(at.root)),
      );
      const guard = attempt(() => all(...outside.map(not))) ?? true;
      if (typeof guard === 'boolean' || expectsOthers || !isUsual(guard, isInherited)) continue;
      if (codesOf(guard)?.every((code) => code < 400) ?? !attempt(() => assertionsOf(part))) assume(guard);
    }
  for (const setting of settings) carryOut(setting, effects);

  // Only the parts that are asserted as they stand may be used to shorten the others.
  const standing = new Facts();
  const isStanding = (part: Claim) => typeof part !== 'boolean' && (!('any' in part) || codesOf(part) !== undefined);
  const stated = [...assumed, ...claims.map(({ claim }) => claim)]
    .flatMap((claim) => partsOf(claim))
    .filter(isStanding);
  for (const part of stated) standing.learn(part);
  const shortened = (claim: Claim) => partsOf(claim).map((part) => (isStanding(part) ? part : standing.simplify(part)));

  /** One that is judged after the flow's steps has a capture for its path. */
  const written = (claim: Claim) =>
    assertionsOf(claim).map(({ captures, ...assertion }: Assertion & Plain) =>
      captures ? { ...assertion, path: variables.captureWith(assertion.path, captures) } : assertion,
    );
  const asserted: Claim[] = [...assumed];
  const checks = effects.checks.flatMap(({ name, claims }) => {
    const assertions = noting(lost, () => {
      const parts = claims.flatMap(shortened);
      const own = distinct(parts.flatMap(written));
      asserted.push(...parts);
      return own.map((one) => (one.op === 'schema' && name ? { ...one, message: maskCredentials(name) } : one));
    });
    return assertions ? [assertions] : [];
  });

  const needs = [...new Map(effects.needs.flatMap(shortened).map((need) => [idOf(need), need])).values()];
  const unmet = needs.filter((need) => need !== true && !follows(need, [...asserted, ...needs]));
  extras.push(...distinct([...assumed, ...unmet].flatMap((claim) => noting(lost, () => written(claim)) ?? [])));
  // A script parses JSON of any content type. Verdict leaves such a body as text, in which every field is absent.
  const ofBody = [...extras, ...checks.flat()].filter(({ path }) => /^body\b/.test(path));
  const passesOnText = ({ path, op, value }: Assertion) =>
    op === 'missing' ||
    (path === 'body' && (op === 'schema' ? !fieldsOf(value).type : /^not(Equals|Contains|Matches)$/.test(op)));
  if (ofBody.length > 0 && ofBody.every(passesOnText))
    extras.push({ path: 'body', op: 'schema', value: { not: { type: 'string' } } });
  const paths = [...extras, ...checks.flat()].map(({ path }) => path);
  // A script that judges the body and not the status may well expect a refusal. So may a check that is lost.
  if (
    !paths.includes('status') &&
    (lost.length > 0 || checks.flat().some(({ path }) => /^(body|text|\$|\0)/.test(path)))
  )
    extras.unshift({ path: 'status', op: 'lessThan', value: 500 });
  return { checks, extras, lost };
}

/** An object that a script has made of the response, as later scripts get it. */
function withCaptures(value: unknown, effects: Effects): unknown {
  if (!isSpelledOut(value) || !valuesIn(value).some((part) => part instanceof Read)) return value;
  assertIntact(value);
  return mapChildren(value, (part) => (part instanceof Read ? effects.handOn(part) : withCaptures(part, effects)));
}

function store({ scope, name, value: given }: Setting, effects: Effects): void {
  const { variables } = effects;
  const fallback = asOnePath(given);
  const value = fallback?.read ?? withCaptures(given, effects);
  variables.set(scope, name, value, value instanceof Read ? effects.insisting(value) : undefined);
  for (const need of fallback?.needs ?? []) variables.onRead(name, () => effects.addExtra(need));
}

/** Under a condition that is still open, the usual side is taken. A later request that reads the variable has that asserted. */
function carryOut(setting: Setting, effects: Effects): void {
  const { scope, name, guard, isInherited } = setting;
  const { facts, variables, lost, settings, extras, request } = effects;
  const open = facts.simplify(guard);
  const isReadBack = effects.readBack.has(name);
  const loseReading = () => lost.push('a variable that is set under a condition is not understood');
  if (open === false && isReadBack) loseReading();
  if (typeof open === 'boolean') return void (open && noting(lost, () => store(setting, effects)));
  const isOnSuccess = (claim: Claim) => {
    const usual = new Facts();
    usual.codes = usualAmong(facts.codes);
    if (partsOf(claim).some((part) => isAboutFailure(part, facts.codes))) return false;
    return usual.codes.length > 0 && usual.simplify(claim) !== false;
  };
  // A script that many requests share looks for a token in each response, and finds it in that of a login.
  const isMeant = (part: Claim) =>
    codesOf(part) ?? (isGoodNews(part) && (!isInherited || /log-?in|sign-?in/i.test(request.name)));
  const isTaken = (claim: Claim) => isOnSuccess(claim) && partsOf(claim).every(isMeant);
  const rivals = settings.filter(
    (other) => other.name === name && other.scope === scope && isTaken(facts.simplify(other.guard)),
  );
  const isReplaced =
    rivals.length === 1 &&
    rivals[0]?.guard !== guard &&
    attempt(() => idOf(not(rivals[0]?.guard ?? true))) === idOf(guard);
  if (isReplaced && !isReadBack) return;
  const side = !isOnSuccess(open) && isOnSuccess(true) ? false : (isTaken(open) && rivals.length === 1) || undefined;
  const needed = side === undefined ? undefined : attempt(() => assertionsOf(side ? open : not(open)));
  const isKnown = needed?.every((one) => !('captures' in one)) && attempt(() => [side && store(setting, effects)]);
  if (!needed || !isKnown) variables.set(scope, name, new NotCarried('it depends on a condition'));
  const demand = () => void extras.push(...(needed ?? []).filter((one) => !extras.includes(one)));
  if (!isReadBack) variables.onRead(name, demand);
  else if (isKnown && side) demand();
  else loseReading();
}

const distinct = (assertions: Assertion[]) => [
  ...new Map(assertions.map((one) => [JSON.stringify(one), one])).values(),
];

/** Whether a value is sure to be there, or to be a list, since another claim under the same guard reads a part of it. */
function follows(need: Claim, others: Claim[]): boolean {
  const split = (claim: Claim) => {
    const guard = partsOf(claim, 'any').slice(0, -1).map(idOf);
    const last = partsOf(claim, 'any').at(-1) ?? true;
    return { guard, atoms: partsOf(last).filter((part) => typeof part !== 'boolean' && 'at' in part) };
  };
  const { guard, atoms } = split(need);
  const [own] = atoms;
  if (!own || atoms.length > 1) return false;
  const isList = own.schema?.type === 'array' && own.plain?.[0]?.op === 'type';
  if (!isList && !/^(notEquals|exists)$/.test(own.plain?.[0]?.op ?? '')) return false;
  const isImplied = ({ at, schema }: typeof own) => {
    if (isList) return isWithin(at, own.at) && typeof at.keys[own.at.keys.length] === 'number';
    if (own.at.root === 'text | json')
      return at.root === 'body' && (at.keys.length > 0 || /^(object|array)$/.test(String(schema?.type)));
    if (isWithin(at, own.at) || (own.at.root !== 'body' && at.root.startsWith(`${own.at.root} | `))) return true;
    return at.id === own.at.id && schema?.type !== undefined && schema.type !== 'null';
  };
  return others
    .map(split)
    .some((other) => other.guard.every((id) => guard.includes(id)) && other.atoms.some(isImplied));
}
