import { through } from '../../convert/references.ts';
import { refuse } from '../../convert/refusal.ts';
import { body, isJson, isNotANumber } from './chai.ts';
import { any, not } from './claims.ts';
import { dateOf, millisecondsAt } from './dates.ts';
import type { Effects } from './effects.ts';
import { copyOf, distinctOf } from './methods.ts';
import { hasType, isNumeric, truthy } from './predicates.ts';
import { jsonText } from './sending.ts';
import { asNumber, asString } from './text.ts';
import { dataOf, isPlainData, isPrimitive, Named, Read, Text, Truth } from './values.ts';

export function callBuiltIn(name: string, args: unknown[], effects: Effects): unknown {
  const [first] = args;
  const { random } = effects.variables;
  switch (name) {
    case 'JSON.parse':
      return parsed(first, effects);
    case 'JSON.stringify':
      if (args.length > 1) refuse('JSON.stringify() with options');
      if (first instanceof Read && first.root === 'body') {
        effects.need(any(hasType(first, 'object'), hasType(first, 'array')));
        return first.through('string');
      }
      return isPrimitive(first) || isPlainData(first) ? JSON.stringify(first) : jsonText(first, effects.variables);
    case 'Set':
      return new Named('set', distinctOf(first, effects));
    case 'Array.from':
      return args.length === 1 ? copyOf(first) : refuse('this use of Array.from()');
    case 'Array':
      return Number.isInteger(first) && args.length === 1 && Number(first) >= 0 && Number(first) <= 100_000
        ? new Named('blanks', first)
        : refuse('this use of Array()');
    case 'Array.isArray':
      return new Truth(hasType(first, 'array'));
    case 'Number.isInteger':
      return new Truth(hasType(first, 'integer'));
    case 'Object.keys':
      if (first instanceof Read) effects.need(hasType(first, 'object'));
      return first instanceof Read
        ? new Read(first.root, first.keys, { ...first.how, isKeys: true })
        : Object.keys(dataOf(first) ?? refuse('the keys of null'));
    case 'String':
      return asString(first);
    case 'Number':
    case 'parseInt':
    case 'parseFloat':
      return asNumber(first, name === 'parseInt');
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
      const [, user = '', rest = ''] = /^([^:]*:(?=.))?(.*)$/s.exec(effects.variables.textOf(first)) ?? [];
      return new Text(through(user + effects.variables.hidden(rest, 'PASSWORD'), 'base64'), { type: 'string' });
    }
    case 'encodeURIComponent':
      return new Text(through(effects.variables.textOf(first), 'urlEncode'), { type: 'string' });
    case 'isNaN':
      return new Truth(not(isNumeric(first)));
    case 'Number.isNaN':
      return new Truth(isNotANumber(first));
    case 'Date.parse':
      return first instanceof Read ? new Named('parsed date', first) : refuse('this use of a date');
    case 'Date.now':
      return millisecondsAt(0, effects);
    case 'moment':
    case 'moment.utc':
      return args.length <= 1 ? dateOf(args) : refuse('this use of a date');
    case 'uuid.v4':
      return new Text(random.uuid(), { type: 'string' });
    case 'Math.random':
      return new Named('random', [0, 1]);
    case 'Math.floor':
    case 'Math.round':
    case 'Math.ceil': {
      if (typeof first === 'number') return Math[name.slice(5) as 'floor'](first);
      if (first instanceof Named && first.name === 'unrounded') return first.of;
      if (first instanceof Named && first.name === 'share' && name === 'Math.floor')
        return new Named('random index', first.of);
      if (!(first instanceof Named) || first.name !== 'random') refuse(`this use of ${name}()`);
      const [least, most] = first.of as [number, number];
      return random.between(
        Math.ceil(least) + Number(name === 'Math.ceil'),
        Math.floor(most) - Number(name === 'Math.floor'),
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
  if (text instanceof Named && text.name === 'request body' && effects.request.json !== undefined)
    return effects.request.json;
  // A schema must be known as the test is written.
  const given = text instanceof Text ? text.about.given?.value : undefined;
  if (
    typeof given === 'string' &&
    /"(properties|items)"\s*:\s*\{/.test(given) &&
    /"type"\s*:\s*"(object|array)"/.test(given)
  )
    return parsed(given, effects);
  if (text instanceof Text && !text.about.captures) return new Text(through(text.text, 'string | json'));
  try {
    if (isPrimitive(text)) return JSON.parse(String(text));
  } catch {}
  return refuse('this use of JSON.parse()');
}
