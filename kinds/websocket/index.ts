import { urlOn } from '../../environments/addresses.ts';
import { headersFor } from '../../environments/http/encode.ts';
import { Sockets } from '../../environments/http/sockets.ts';
import type { Assertion } from '../../manifest-schema/types.ts';
import { TimedOut } from '../../runner/process/cancellation.ts';
import { asText } from '../../runner/values/json.ts';
import { plural } from '../../runner/values/plain-text.ts';
import { cookiesFor, expectsCode } from '../http/shared-rules.ts';
import type { HttpTarget } from '../http/target.ts';
import type { Fault, Observation, OpenKind } from '../kind.ts';
import { Conversation, NORMAL_CLOSE, SWITCHED } from './conversation.ts';
import type { WebSocketSpec } from './definition.ts';

/** A close that carries no code. */
const PLAIN_CLOSE = 1005;

export const open: OpenKind<WebSocketSpec, HttpTarget> = ({ http, environment }) => ({
  observe(spec, context) {
    const { target, fieldsRead, timeoutMs, cancellation } = context;
    const readsMessages = fieldsRead.includes('messages');
    const { protocols, send = [], receive = readsMessages ? 1 : 0, assertions = [] } = spec;
    if (readsMessages && receive === 0) throw new Error('"receive" is 0, so there are no messages to read');
    const awaitsClose = fieldsRead.includes('closeCode') || fieldsRead.includes('closeReason');
    const call = `WebSocket ${target.name} ${spec.path ?? ''}`.trimEnd();
    context.call = call;

    // Just ahead of the engine's timeout, which would drop the messages that did come.
    return cancellation.within(timeoutMs - Math.min(100, timeoutMs / 10), async (ended) => {
      const url = Object.assign(urlOn(target, spec.path), { hash: '' });
      const own = {
        headers: headersFor(spec.headers, undefined, target),
        cookies: cookiesFor(context, spec.anonymous),
      };
      const upgrade = { method: 'GET', url, target, anonymous: spec.anonymous, ...own };
      const { headers, jar } = await cancellation.race(http.headersFor(upgrade));
      context.request = { url: url.href, headers, protocols, send };
      const script = { url, headers, tls: target.tls, protocols, send: send.map(asText), receive, awaitsClose };
      const talk = new Conversation(script);
      // A flow's timeout gives no warning, and only this line outlives it.
      const withdraw = cancellation.listen(() => {
        if (talk.answer) context.call = `${call} (${countOf(talk)})`;
      });
      try {
        await ended.race(talk.hold(new Sockets(environment.variables, ended)));
      } catch (error) {
        if (!(error instanceof TimedOut)) throw error;
        if (!talk.answer) throw new TimedOut(`timed out after ${timeoutMs} ms, with no answer to the upgrade`);
      } finally {
        withdraw();
        ended.cancel(new Error('the connection was closed'));
      }
      const { answer, protocol, messages, close, durationMs } = talk;
      jar?.store(answer?.headers['set-cookie'] ?? [], url);
      if (answer && answer.status !== SWITCHED) return refusal({ ...answer, durationMs }, assertions);
      const ending = awaitsClose && { closeCode: close?.code, closeReason: close?.reason };
      return {
        subject: { ...answer, protocol, messages, ...ending, durationMs },
        outcome: plural(messages.length, 'message'),
        fault: faultOf(talk, assertions, timeoutMs),
      };
    });
  },
});

const countOf = ({ received, script }: Conversation) => `${received.length} of ${plural(script.receive, 'message')}`;

function refusal(subject: { status: number; durationMs?: number }, assertions: Assertion[]): Observation {
  const { status } = subject;
  const observation = { subject, outcome: String(status), absences: { messages: 'the upgrade was refused' } };
  if (expectsCode('status', status, assertions)) return observation;
  const message = `the upgrade was refused with the status ${status}, and no equals or oneOf assertion on status names it`;
  const blame = status === 401 || status === 403 ? 'credentials' : undefined;
  return { ...observation, fault: { verdict: 'failed', message, expected: SWITCHED, actual: status, blame } };
}

function faultOf(talk: Conversation, assertions: Assertion[], timeoutMs: number): Fault | undefined {
  const { close, received, script } = talk;
  const isShort = received.length < script.receive;
  if (!isShort && script.receive > 0 && !script.awaitsClose) return undefined;
  if (!close) {
    const state = isShort ? `${countOf(talk)} came, and the connection was still open` : 'the server did not close';
    return { verdict: 'error', message: `timed out after ${timeoutMs} ms: ${state}` };
  }
  const closed = `the connection closed with the code ${close.code}${close.reason && ` (${close.reason})`}`;
  if (isShort) {
    const message = `${countOf(talk)} came before ${closed}`;
    return { verdict: 'failed', message, expected: script.receive, actual: received.length };
  }
  // Many servers accept any upgrade, and refuse by closing.
  if (close.code === NORMAL_CLOSE || close.code === PLAIN_CLOSE || expectsCode('closeCode', close.code, assertions))
    return undefined;
  const message = `${closed}, and no equals or oneOf assertion on closeCode names it`;
  return { verdict: 'failed', message, expected: NORMAL_CLOSE, actual: close.code };
}
