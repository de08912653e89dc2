/** Wraps a plug-in's definitions, so that a mistake in them neither passes a test nor gets a secret past redaction. */

import type { KindDefinition, Observation, OpenKind, TargetDefinition } from '../kinds/definition.ts';
import { isSensitiveName } from '../manifest-schema/secret-names.ts';
import { defaultTimeoutOf } from '../manifest-schema/tests.ts';
import type { AnySpec } from '../manifest-schema/types.ts';
import { messageOf, TargetError, targetErrorTypes } from '../runner/errors/target-error.ts';
import { networkError } from '../runner/network/errors.ts';
import { Cancellation } from '../runner/process/cancellation.ts';
import { ExactNumber, numberFrom } from '../runner/values/numbers.ts';
import { type Fields, isObject } from '../runner/values/values.ts';
import { holdsText } from './plugin-rules.ts';
import { hideInStrayOutput } from './stray-output.ts';

export function guardedTargetType(definition: TargetDefinition): TargetDefinition {
  const { fields, secretFields = [], probe } = definition;
  const named = Object.keys(fields.properties ?? {}).filter((name) => isSensitiveName(name) && holdsText(fields, name));
  const guarded = { ...definition, secretFields: [...secretFields, ...named] };
  if (probe)
    guarded.probe = async (...args) => {
      if (((await probe.apply(definition, args)) as unknown) === false) throw new Error('its probe gave false');
    };
  return guarded;
}

export function guardedKind(definition: KindDefinition): KindDefinition {
  const { name } = definition;
  const timeoutMs = defaultTimeoutOf(definition);
  const limited = <T>(outer: Cancellation, ms: number, work: () => Promise<T>) =>
    outer.within(ms, (limit) => limit.race(work()), `opening the kind ${name}`);
  const open: OpenKind<AnySpec> = async (run) => {
    hideInStrayOutput(run.secrets);
    const kind = await limited(run.cancellation, timeoutMs, async () => (await definition.load()).open(run));
    return {
      unavailable: kind.unavailable,
      explain: kind.explain?.bind(kind),
      close: () => limited(new Cancellation(), 3000, async () => kind.close?.()),
      async observe(spec, context) {
        hideInStrayOutput(context.secrets);
        // The redactor searches text in named fields. It would record a Buffer or a bare text piece by piece.
        const tidy = () => {
          const request = asJson(context.request, 'request', describe);
          context.request = request === undefined || isObject(request) ? request : { body: request };
          context.call &&= describe(context.call);
        };
        const unsubscribe = context.cancellation.listen(tidy);
        try {
          return checkedObservation(await kind.observe(spec, context), name);
        } catch (error) {
          throw context.cancellation.reason ?? asTargetError(error, context.target.name);
        } finally {
          unsubscribe();
          tidy();
        }
      },
    };
  };
  return { ...definition, subject: [...new Set([...definition.subject, 'durationMs'])], load: () => ({ open }) };
}

function checkedObservation(observation: Observation, name: string): Observation {
  if (!isObject(observation?.subject))
    throw new Error(`the kind ${name} gave no subject; observe must return {subject}`);
  const { outcome, fault } = observation;
  const subject = asJson(observation.subject, 'subject', refuse) as Fields;
  if (!(typeof subject.durationMs === 'number' && subject.durationMs >= 0)) delete subject.durationMs;
  return {
    ...observation,
    subject,
    outcome: outcome === undefined ? undefined : describe(outcome),
    fault: fault && {
      ...(asJson({ expected: fault.expected, actual: fault.actual, blame: fault.blame }, 'fault', describe) as Fields),
      verdict: fault.verdict === 'failed' ? 'failed' : 'error',
      message: String(fault.message ?? fault),
      code: fault.code ? String(fault.code) : undefined,
    },
  };
}

/** A copy that holds only JSON values, with a BigInt as an exact number. `other` replaces anything else. */
function asJson(
  value: unknown,
  path: string,
  other: (value: unknown, path: string) => string,
  parents: unknown[] = [],
): unknown {
  if (typeof value === 'bigint') return numberFrom(String(value));
  if (typeof value === 'number') return Number.isFinite(value) && !mayBeRounded(value) ? value : other(value, path);
  if (Object(value) !== value || value instanceof ExactNumber) return value;
  if (value instanceof Date) return value.toJSON() ?? other(value, path);
  const child = (item: unknown, key: string | number) => asJson(item, `${path}.${key}`, other, [...parents, value]);
  if (parents.includes(value)) return other(value, `${path}, which contains itself,`);
  if (Array.isArray(value)) return Array.from(value, (item, index) => child(item ?? null, index));
  const isPlain = Object.getPrototypeOf(Object.getPrototypeOf(value) ?? Object.prototype) === null;
  if (!isPlain) return other(value, path);
  const fields = Object.entries(value as Fields).filter(([, item]) => item !== undefined);
  return Object.fromEntries(fields.map(([key, item]) => [key, child(item, key)]));
}

/** A whole number past 2^53 may be the neighbour of the one that was sent. From 1e21 on, it is plainly a float. */
const mayBeRounded = (value: number) => Math.abs(value) > Number.MAX_SAFE_INTEGER && Math.abs(value) < 1e21;

const describe = (value: unknown) => String(value instanceof Uint8Array ? Buffer.from(value) : value);

/** Assertions would find no fields in a Map or an Error, so `missing` and `notContains` would pass on it. */
function refuse(value: unknown, path: string): never {
  if (mayBeRounded(typeof value === 'number' ? value : 0))
    throw new Error(`${path} is too large for a number, and may have lost digits; give a BigInt`);
  const what = typeof value === 'number' ? value : `of the class ${Object(value).constructor?.name}`;
  throw new Error(`${path} is ${what}; give text, numbers, lists or plain objects`);
}

/** A plug-in need not import Verdict: an error's `type` says what it is, and one of Node's sockets is known by its fields. */
function asTargetError(error: unknown, targetName: string): unknown {
  const { type, code, message, cause } = Object(error);
  if (targetErrorTypes.includes(type)) return new TargetError(type, messageOf(message ?? error), code);
  // `fetch` gives the socket's error as the cause of its own.
  const ofSocket = [error, cause].find((one) =>
    /^(connect|getaddrinfo|read|write)$/.test(one?.syscall ?? one?.errors?.[0]?.syscall),
  );
  return ofSocket ? networkError(ofSocket, `the target "${targetName}"`) : error;
}
