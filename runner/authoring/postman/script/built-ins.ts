import { unescape as decoded } from 'node:querystring';
import type { Fields } from '../../../values/values.ts';
import { through } from '../../convert/references.ts';
import { NotCarried, refuse } from '../../convert/refusal.ts';
import { body, isJson, isNotANumber } from './chai.ts';
import { any, not } from './claims.ts';
import { dateOf, millisecondsAt, now } from './dates.ts';
import type { Effects } from './effects.ts';
import { copyOf, listIn } from './lists.ts';
import { filtered, type Invoke } from './methods.ts';
import { callObject, keysOf, made } from './objects.ts';
import { hasType, isNumeric, truthy } from './predicates.ts';
import { jsonText } from './sending.ts';
import { asNumber, asString } from './text.ts';
import {
  contentOf,
  copied,
  isPlainData,
  isPrimitive,
  isSpelledOut,
  Named,
  Read,
  Text,
  Truth,
  valuesIn,
  WouldThrow,
} from './values.ts';

export function callBuiltIn(name: string, args: unknown[], effects: Effects, invoke?: Invoke): unknown {
  const [first, second] = args;
  const { random } = effects.variables;
  switch (name) {
    case 'JSON.parse':
      return parsed(first, effects);
    case 'JSON.stringify':
      if (isPlainData(first) && !second && args.slice(2).every(isPrimitive))
        return JSON.stringify(first, null, args[2] as number);
      if (args.length > 1) refuse('JSON.stringify() with options');
      if (first instanceof Read && first.isJson) {
        effects.need(any(hasType(first, 'object'), hasType(first, 'array')));
        return first.through('string');
      }
      return isPrimitive(first) ? JSON.stringify(first) : jsonText(first, effects.variables);
    case 'Set':
      return new Named('set', listIn(first, effects));
    case 'Array.from': {
      const isBlank = isSpelledOut(first) && !Array.isArray(first);
      const items = copyOf(isBlank ? callBuiltIn('Array', [(first as Fields).length], effects) : first, effects);
      if (!second) return items;
      if (!Array.isArray(items) || !invoke) refuse('this use of Array.from()');
      return made(
        items.map((item, index) => invoke(second, [item, index])),
        effects,
      );
    }
    case 'RegExp':
      try {
        if (args.every((one) => typeof one === 'string')) return new RegExp(first as string, second as string);
      } catch {}
      return refuse('this use of RegExp()');
    case 'Array':
      return Number.isInteger(first) && args.length === 1 && Number(first) >= 0 && Number(first) <= 100_000
        ? new Named('blanks', first)
        : refuse('this use of Array()');
    case 'Array.isArray':
      return new Truth(hasType(first, 'array'));
    case 'Number.isInteger':
      return new Truth(hasType(first, 'integer'));
    case 'Object.keys':
      return keysOf(first, effects);
    case 'Object.values':
    case 'Object.entries':
    case 'Object.assign':
      return callObject(name.slice(7), args, effects);
    case 'String':
      return asString(first);
    case 'Number':
    case 'parseInt':
    case 'parseFloat':
      if (name === 'parseInt' && second !== undefined && second !== 10) refuse('this use of parseInt()');
      if (name === 'parseInt' && first instanceof Named && first.name === 'random')
        return callBuiltIn('Math.floor', [first], effects);
      return name === 'parseFloat' && isPrimitive(first)
        ? Number.parseFloat(String(first))
        : asNumber(first, name === 'parseInt');
    case 'Boolean':
      return new Truth(truthy(first));
    case 'CryptoJS.enc.Utf8.parse':
      return new Named('bytes', first);
    case 'CryptoJS.enc.Base64.stringify':
      return first instanceof Named && first.name === 'bytes'
        ? callBuiltIn('btoa', [first.of], effects)
        : refuse(`this use of ${name}()`);
    case 'btoa': {
      // Most likely it is a user and a password.
      const { text = effects.variables.textOf(first), about } = first instanceof Text && !first.isList ? first : {};
      const [, user = '', rest = ''] = /^([^:]*:(?=.))?(.*)$/s.exec(text) ?? [];
      const encoded = through(user + effects.variables.hidden(rest, 'PASSWORD'), 'base64');
      return new Text(encoded, { type: 'string', captures: about?.captures });
    }
    case 'encodeURIComponent':
      return new Text(through(effects.variables.textOf(first), 'urlEncode'), { type: 'string' });
    case 'decodeURIComponent':
      return typeof first === 'string'
        ? decoded(first)
        : (filtered(first, 'urlDecode') ?? refuse(`this use of ${name}()`));
    case 'atob':
      return filtered(first, 'base64Decode') ?? refuse('this use of atob()');
    case 'Buffer.from':
    case 'CryptoJS.enc.Base64.parse':
      if (name === 'Buffer.from' && !/^base64(url)?$/.test(String(isPrimitive(second) && second)))
        refuse('this use of Buffer.from()');
      return new Named('decoded', callBuiltIn('atob', [first], effects));
    case 'Math.abs':
    case 'Math.max':
    case 'Math.min':
    case 'Math.pow':
      return args.every((one) => typeof one === 'number')
        ? Reflect.apply(Math[name.slice(5) as 'max'], Math, args)
        : refuse(`this use of ${name}()`);
    case 'isNaN':
      return new Truth(not(isNumeric(first)));
    case 'Number.isNaN':
      return new Truth(isNotANumber(first));
    case 'Date.parse':
      return first instanceof Read ? new Named('parsed time', first) : refuse('this use of a date');
    case 'Date.now':
      return millisecondsAt(now, effects);
    case 'moment':
    case 'moment.utc':
      return args.length <= 1 ? dateOf(args) : refuse('this use of a date');
    case 'uuid':
    case 'uuid.v4':
      return new Text(random.uuid(), { type: 'string' });
    case 'Math.random':
      return new Named('random', [0, 1]);
    case 'Math.floor':
    case 'Math.round':
    case 'Math.ceil': {
      if (typeof first === 'number') return Math[name.slice(5) as 'floor'](first);
      if (first instanceof Named && first.name === 'unrounded') return first.of;
      // Any item will do for one that is picked at random.
      if (first instanceof Named && first.name === 'share' && name === 'Math.floor') return 0;
      if (!(first instanceof Named) || first.name !== 'random') refuse(`this use of ${name}()`);
      const [least, most] = first.of as [number, number];
      return random.once(first, name, () =>
        random.between(
          Math.ceil(least) + Number(name === 'Math.ceil'),
          Math.floor(most) - Number(name === 'Math.floor'),
        ),
      );
    }
    default:
      return refuse(`${name.replace(/[^\w.$].*/s, '')}()`);
  }
}

function parsed(text: unknown, effects: Effects): unknown {
  if (text instanceof Read && text.root === 'text') {
    effects.need(isJson);
    return body;
  }
  if (text instanceof Named && text.name === 'request body' && text.of !== undefined) return fresh(text.of, effects);
  // A schema must be known as the test is written.
  const given = text instanceof Text ? text.about.given?.value : undefined;
  if (
    typeof given === 'string' &&
    /"(properties|items)"\s*:\s*\{/.test(given) &&
    /"type"\s*:\s*"(object|array)"/.test(given)
  )
    return parsed(contentOf(text), effects);
  if (text instanceof Read) return text.through(text.root.endsWith('base64Decode') ? 'json' : 'string | json');
  if (text instanceof Text && !text.about.captures) return new Text(through(text.text, 'string | json'));
  try {
    if (isPrimitive(text) && !String(text).includes('\\u0000')) return fresh(JSON.parse(String(text)), effects);
  } catch {}
  throw isPrimitive(text) ? new WouldThrow('this use of JSON.parse()') : new NotCarried('this use of JSON.parse()');
}

/** A copy, which the script may change. */
function fresh(value: unknown, effects: Effects): unknown {
  const copy = copied(value);
  for (const part of valuesIn(copy).filter(isSpelledOut)) made(part, effects);
  return copy;
}
