/** The process in which an endpoints module runs, so that nothing it does can reach the runner. */
import { pathToFileURL } from 'node:url';
import { didYouMean } from '../../manifest-schema/suggest.ts';
import { parseJson, stringifyJson } from '../../runner/values/json.ts';
import { ExactNumber, numberFrom } from '../../runner/values/numbers.ts';
import { mapChildren } from '../../runner/values/values.ts';

export interface Call {
  endpoint: string;
  input?: string;
}
/** `payload` and `code` are JSON text. */
export type Reply = { verdictReply: true; durationMs: number; hasPendingTimers?: boolean } & (
  | { type: 'ready' }
  | { type: 'returned'; payload?: string }
  | { type: 'threw'; message: string; code?: string }
  | { type: 'broken'; message: string }
);

const pending = (kind: RegExp) => process.getActiveResourcesInfo().filter((name) => kind.test(name)).length;
let timersBefore = Infinity;
/** Whether a call left a timer that could fire during the next test. Not with open sockets, whose pools keep timers. */
const hasPendingTimers = () => pending(/Timeout|Immediate/) > timersBefore && pending(/TCP|TLS/) === 0;

const send = process.send?.bind(process);
// Hide this from the module, which might otherwise assume that it runs as its own worker process.
process.send = undefined;
const reply = (fields: object, started = performance.now()) =>
  send?.({
    verdictReply: true,
    hasPendingTimers: hasPendingTimers(),
    durationMs: Math.round(performance.now() - started),
    ...fields,
  });
const messageOf = (error: unknown) => String((error as Error | undefined)?.message ?? error);

/** Long integers cross as BigInt; a long decimal has no type in JavaScript, and crosses as text. */
function toNative(value: unknown): unknown {
  if (!(value instanceof ExactNumber)) return mapChildren(value, toNative);
  return /^-?\d+$/.test(String(value)) ? BigInt(String(value)) : String(value);
}

const toJson = (value: unknown): string | undefined =>
  value === undefined
    ? undefined
    : stringifyJson(value, 0, (_, item) => {
        if (typeof item === 'number' && !Number.isFinite(item)) return String(item);
        if (item instanceof Set) return [...item];
        if (item instanceof Map) return Object.fromEntries(item);
        const exact = typeof item === 'bigint' ? numberFrom(String(item)) : item;
        return exact instanceof ExactNumber ? exact.toJSON() : exact;
      });

async function answer(exports: Record<string, unknown>, { endpoint, input }: Call): Promise<void> {
  // The exports of a CommonJS module may be under `default`.
  const all: Record<string, unknown> = { ...(exports.default as object), ...exports };
  const handler = Object.hasOwn(all, endpoint) ? all[endpoint] : undefined;
  if (typeof handler !== 'function') {
    reply({ type: 'broken', message: `unknown endpoint "${endpoint}"${didYouMean(endpoint, Object.keys(all))}` });
    return;
  }
  const argument = input === undefined ? undefined : toNative(parseJson(input));
  timersBefore = pending(/Timeout|Immediate/);
  const started = performance.now();
  let value: unknown;
  try {
    value = await handler(argument);
    // A timer counts as pending while its own callback runs.
    if (hasPendingTimers()) await new Promise(setImmediate);
  } catch (error) {
    reply(
      { type: 'threw', message: messageOf(error), code: toJson((error as { code?: unknown } | null)?.code) },
      started,
    );
    return;
  }
  try {
    reply({ type: 'returned', payload: toJson(value) }, started);
  } catch (error) {
    reply({ type: 'broken', message: `what the endpoint returned is not JSON: ${messageOf(error)}` });
  }
}

process.on('disconnect', () => process.exit());
import(pathToFileURL(process.argv[2] ?? '').href).then(
  (exports) => {
    process.on('message', (call: Call) => void answer(exports, call));
    reply({ type: 'ready' });
  },
  (error) => reply({ type: 'broken', message: `the endpoints module did not load: ${messageOf(error)}` }),
);
