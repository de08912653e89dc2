/** Applies an entry's `[Options]` to its call. */
import { parseDuration } from '../../values/duration.ts';
import { attempt, refuse } from '../convert/refusal.ts';
import type { Scope } from './scope.ts';
import type { Pair } from './syntax.ts';

/** These change only what Hurl prints, or which certificates it trusts. That is for the environment to say. */
const withoutEffect =
  /^(verbose|very-verbose|verbosity|output|pretty|insecure|cacert|compressed|variable|user|header)$/;

const mostRepeats = 20;
/** How long `retry: -1` goes on. */
const endlessMs = 300_000;

/** Gives how many times Hurl sends the request. */
export function applyOptions(options: Pair[], scope: Scope): number {
  const { call } = scope;
  const settings = { retry: 0, 'retry-interval': 1000, repeat: 1, skip: false };
  const apply = (name: string, given: string) => {
    if (name === 'variable') scope.define(given);
    if (withoutEffect.test(name)) return;
    const value = scope.plain(given, `the option "${name}"`);
    const invalid = () => refuse(`the value of its option "${name}" is not valid`);
    const count = () => (/^(-1|\d+)$/.test(value) ? Number(value) : invalid());
    const ms = (unit = 'ms') =>
      /^0[a-z]*$/.test(value) ? 0 : (parseDuration(value.replace(/\d$/, `$&${unit}`)) ?? invalid());
    const isOn = () => (/^(true|false)$/.test(value) ? value === 'true' : invalid());
    if (name === 'retry' || name === 'repeat') settings[name] = count();
    else if (name === 'retry-interval') settings[name] = ms();
    else if (name === 'skip') settings.skip = isOn();
    else if (name === 'location' || name === 'location-trusted') call.request.followRedirects = isOn();
    else if (name === 'max-time') call.extras?.push({ path: 'durationMs', op: 'atMost', value: ms('s') });
    else if (name === 'max-redirs') {
      if (count() >= 0) call.extras?.push({ path: 'redirects', op: 'maxLength', value: count() });
    } else if (name === 'delay') {
      call.options = { ...call.options, delayMs: ms() || undefined };
    } else if (value !== 'false') refuse(`its option "${name}" is not carried over`);
  };
  for (const [name, value] of options)
    attempt(
      () => apply(name, value),
      (reason) => call.gaps.push(reason),
    );

  // Verdict would fail a redirect that ends on a login page.
  if (call.request.followRedirects) call.extras?.push({ path: 'url', op: 'exists' });
  const { retry, repeat, skip } = settings;
  if (retry !== 0) {
    // Hurl counts attempts, and Verdict time. With a shorter interval, one slow answer would use all of it up.
    const everyMs = Math.max(settings['retry-interval'], 250);
    const poll = { forMs: retry < 0 ? endlessMs : retry * everyMs, everyMs };
    const isSafe = /^(GET|HEAD|OPTIONS)$/.test(call.request.method ?? '');
    call.options = { ...call.options, poll, repeatable: isSafe ? undefined : true };
  }
  if (skip) return 0;
  if (repeat >= 0 && repeat <= mostRepeats) return repeat;
  call.gaps.push(`it is repeated more than ${mostRepeats} times`);
  return 1;
}
