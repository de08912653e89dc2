/** One request of a collection as calls: its own, and those that its scripts send. */
import { type Fields, fieldsOf, isObject, listOf } from '../../values/values.ts';
import type { Call } from '../convert/suite.ts';
import type { Sending } from './body.ts';
import type { Course } from './course.ts';
import { isOn, plainText } from './fields.ts';
import { headersOf, requestOf } from './request.ts';
import { Effects, type Sent } from './script/effects.ts';
import { outcomeOf } from './script/outcome.ts';
import { readScript } from './script/read.ts';

/** A request, after the collection and the folders that it is in. */
export type Line = Fields[];

const mostSent = 50;

/** `next` is the request that its script goes on with, or null to end the run. */
export function callsOf(line: Line, sending: Sending, course: Course) {
  const { variables, gaps } = sending;
  const item = line.at(-1) as Fields;
  // Its scripts may change it.
  const request: Fields = isObject(item.request) ? { ...item.request } : { url: item.request };
  const name = plainText(item.name).trim() || 'A request';
  const folders = line.slice(1, -1).map((folder) => plainText(folder.name).trim());
  const head = { scope: '', group: folders.join(' / ') || plainText(fieldsOf(line[0]?.info).name), name };
  variables.request = name;
  const method = plainText(request.method) || 'GET';
  const known = { name, method, headers: headersOf(request), fields: request, course };

  const calls: Call[] = [];
  const add = (call: Call) => {
    calls.push(course.pauseMs > 0 ? { ...call, options: { ...call.options, delayMs: course.pauseMs } } : call);
    course.pauseMs = 0;
  };
  /** Adds the requests and the pauses of a script in their order. Gives why some of them are not carried over. */
  const addSent = ({ sent, facts, timers }: Effects): string[] => {
    const reasons = sent.flatMap((one, index) => {
      course.pauseMs += one.atMs - (sent[index - 1]?.atMs ?? 0);
      const holds = facts.simplify(one.guard);
      return holds === false
        ? []
        : send(one, holds === true ? [] : ['pm.sendRequest() under a condition is not understood']);
    });
    course.pauseMs += timers.elapsedMs - (sent.at(-1)?.atMs ?? 0);
    return reasons;
  };
  const send = ({ request, handle }: Sent, own: string[]): string[] => {
    if (calls.length > mostSent) return [`its scripts send more than ${mostSent} requests`];
    const profile = { disableBodyPruning: true };
    const { call } = requestOf(request, headersOf(request), fieldsOf(request.auth), profile, { ...sending, gaps: own });
    const reply = Object.assign(new Effects(variables, true, known), { isReply: true });
    handle(reply);
    const { checks, extras = [], lost } = outcomeOf(reply);
    // A script often sends what may be refused, such as a sign-up of a user who exists.
    if (![...extras, ...checks.flat()].some(({ path }) => path === 'status'))
      extras.unshift({ path: 'status', op: 'lessThan', value: 500 });
    const about = { ...head, name: `${name} (sent by its script)`, isScripted: true };
    add({ ...about, ...call, checks, extras, lost, gaps: [...own, ...reply.gaps], ...variables.take() });
    return [...own, ...lost, ...addSent(reply)];
  };

  // Each script sees what the callbacks of the one before it have set.
  for (const script of scriptsOf(line, 'prerequest')) {
    const before = read([script], new Effects(variables, false, known));
    gaps.push(...new Set([...before.lost, ...addSent(before)]));
  }
  const auth = [...line.slice(0, -1), request]
    .map((one) => fieldsOf(one.auth))
    .findLast(({ type }) => type && type !== 'inherit');
  const profile = Object.assign({}, ...line.map((one) => fieldsOf(one.protocolProfileBehavior)));
  const { call, json } = requestOf(request, known.headers, auth ?? {}, profile, sending);

  const { headers } = call.request;
  const after = read(scriptsOf(line, 'test'), new Effects(variables, true, { ...known, headers, json }));
  const outcome = outcomeOf(after);
  // Verdict's own GraphQL test fails on a reply with errors that no path of an assertion names.
  const isGraphql = call.isGraphql && !/"errors"/.test(JSON.stringify(outcome.checks));
  add({ ...head, ...call, isGraphql, ...outcome, ...variables.take(), gaps });
  gaps.push(...new Set([...after.gaps, ...addSent(after)]));
  return { calls, next: after.next };
}

const scriptsOf = (line: Line, listen: 'prerequest' | 'test') =>
  line.flatMap((owner, depth) =>
    listOf(owner.event)
      .filter((event) => event.listen === listen && isOn(event))
      .map((event) => {
        const isInherited = depth < line.length - 1;
        const whose = !isInherited ? 'its' : depth === 0 ? "the collection's" : "its folder's";
        const where = `${whose} ${listen === 'test' ? 'test' : 'pre-request'} script`;
        const { src, exec } = isObject(event.script) ? event.script : { src: undefined, exec: event.script };
        return { isInherited, where, src, source: [exec].flat().map(plainText).join('\n') };
      }),
  );

function read(scripts: ReturnType<typeof scriptsOf>, effects: Effects): Effects {
  for (const { isInherited, where, src, source } of scripts) {
    effects.isInherited = isInherited;
    if (src) effects.lost.push(`${where} is in another file`);
    readScript(source, where, effects);
  }
  return effects;
}
