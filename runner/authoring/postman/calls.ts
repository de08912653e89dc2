/** One request of a collection as calls: its own, and those that its scripts send. */
import { type Fields, fieldsOf, isObject, listOf } from '../../values/values.ts';
import type { Call } from '../convert/suite.ts';
import type { Sending } from './body.ts';
import { headersOf, queryOf, requestOf } from './request.ts';
import { Effects } from './script/effects.ts';
import { outcomeOf } from './script/outcome.ts';
import { readScript } from './script/script.ts';
import { isOn, plainText } from './variables.ts';

/** A request, after the collection and the folders that it is in. */
export type Line = Fields[];

const mostSent = 50;

/** `next` is the request that its script goes on with, or null to end the run. `pause` has passed since the last call. */
export function callsOf(line: Line, sending: Sending, isAhead: (name: string) => boolean, pause: { ms: number }) {
  const { variables, gaps } = sending;
  const item = line.at(-1) as Fields;
  const request = isObject(item.request) ? item.request : { url: item.request };
  const name = plainText(item.name).trim() || 'A request';
  const folders = line.slice(1, -1).map((folder) => plainText(folder.name).trim());
  const head = { scope: '', group: folders.join(' / ') || plainText(fieldsOf(line[0]?.info).name), name };
  variables.request = name;
  const method = plainText(request.method) || 'GET';
  const known = { name, method, headers: headersOf(request), query: queryOf(request) };

  const calls: Call[] = [];
  /** No step can wait, so one that only reads is repeated for as long as the pause before it. */
  const add = (call: Call) => {
    const isRepeated = pause.ms > 0 && /^(GET|HEAD)$/i.test(call.request.method ?? '');
    calls.push(isRepeated ? { ...call, options: { ...call.options, poll: { forMs: pause.ms } } } : call);
    pause.ms = 0;
  };
  /** Gives why some of them are not carried over. */
  const addSent = ({ sent, facts }: Effects): string[] =>
    sent.flatMap(({ request, guard, handle }) => {
      const holds = facts.simplify(guard);
      if (holds === false) return [];
      if (calls.length > mostSent) return [`its scripts send more than ${mostSent} requests`];
      const own: string[] = holds === true ? [] : ['pm.sendRequest() under a condition is not understood'];
      const { call } = requestOf(
        request,
        headersOf(request),
        {},
        { disableBodyPruning: true },
        { ...sending, gaps: own },
      );
      const reply = Object.assign(new Effects(variables, true, known), { isReply: true });
      handle(reply);
      const { checks, extras = [], lost } = outcomeOf(reply);
      // A script often sends what may be refused, such as a sign-up of a user who exists.
      if (![...extras, ...checks.flat()].some(({ path }) => path === 'status'))
        extras.unshift({ path: 'status', op: 'lessThan', value: 500 });
      const about = { ...head, name: `${name} (sent by its script)`, isScripted: true };
      add({ ...about, ...call, checks, extras, lost, gaps: [...own, ...reply.gaps], ...variables.take() });
      pause.ms += reply.timers.elapsedMs;
      return [...own, ...lost, ...addSent(reply)];
    });

  const before = read(line, 'prerequest', new Effects(variables, false, known));
  pause.ms += before.timers.elapsedMs;
  gaps.push(...new Set([...before.lost, ...addSent(before)]));
  const auth = [...line.slice(0, -1), request]
    .map((one) => fieldsOf(one.auth))
    .findLast(({ type }) => type && type !== 'inherit');
  const profile = Object.assign({}, ...line.map((one) => fieldsOf(one.protocolProfileBehavior)));
  const { call, json } = requestOf(request, known.headers, auth ?? {}, profile, sending);

  const { headers } = call.request;
  const after = read(line, 'test', new Effects(variables, true, { ...known, headers, json, isAhead }));
  const outcome = outcomeOf(after);
  // Verdict's own GraphQL test fails on a reply with errors that no path of an assertion names.
  const isGraphql = call.isGraphql && !/"errors"/.test(JSON.stringify(outcome.checks));
  add({ ...head, ...call, isGraphql, ...outcome, ...variables.take(), gaps });
  pause.ms += after.timers.elapsedMs;
  gaps.push(...new Set([...after.gaps, ...addSent(after)]));
  return { calls, next: after.next };
}

function read(line: Line, listen: 'prerequest' | 'test', effects: Effects): Effects {
  for (const [depth, owner] of line.entries())
    for (const event of listOf(owner.event).filter((one) => one.listen === listen && isOn(one))) {
      const script = isObject(event.script) ? event.script : { exec: event.script };
      effects.isInherited = depth < line.length - 1;
      const whose = !effects.isInherited ? 'its' : depth === 0 ? "the collection's" : "its folder's";
      const where = `${whose} ${listen === 'test' ? 'test' : 'pre-request'} script`;
      if (script.src) effects.lost.push(`${where} is in another file`);
      readScript([script.exec].flat().map(plainText).join('\n'), where, effects);
    }
  return effects;
}
