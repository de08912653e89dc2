/** The parts of Postman's sandbox, and of JavaScript's own globals, that scripts commonly use. */
import { isObject } from '../../../values/values.ts';
import { expression } from '../../convert/suite.ts';
import { through } from '../references.ts';
import type { VariableScope } from '../variables.ts';
import { body, Expectation, hasHeader, header, isJson } from './chai.ts';
import { any } from './claims.ts';
import type { Effects } from './effects.ts';
import { type Invoke, methodOf } from './methods.ts';
import { equals, fitsSchema, hasType, isDefined, status, truthy } from './predicates.ts';
import { asNumber, asString } from './text.ts';
import {
  Closure,
  dataOf,
  isPrimitive,
  literalText,
  Named,
  Read,
  refuse,
  Symbolic,
  stepOf,
  Text,
  Truth,
} from './values.ts';

const scopes = new Map<string, VariableScope>([
  ['pm.environment', 'environment'],
  ['pm.collectionVariables', 'collection'],
  ['pm.globals', 'globals'],
  ['pm.variables', 'local'],
]);
const cookie = (name: unknown) => `cookies${stepOf(literalText(name))}`;

/** The scope that a call sets a variable in, such as `pm.globals.set`. */
export function scopeSetBy(callee: string): VariableScope | undefined {
  const old = /^postman\.(?:set|clear)(Environment|Global)Variable$/.exec(callee)?.[1];
  return old
    ? old === 'Global'
      ? 'globals'
      : 'environment'
    : scopes.get(/^(.*)\.(?:un)?set$/.exec(callee)?.[1] ?? '');
}

function answered<T>(effects: Effects, value: T): T {
  return effects.hasResponse ? value : refuse('a response before the request');
}

/** What a name such as `pm.response.code` stands for. */
export function named(name: string, effects: Effects): unknown {
  const [, scope, variable] = /^(environment|globals)\.(.*)$/s.exec(name) ?? [];
  if (variable !== undefined) return effects.get(scope as VariableScope, variable);
  switch (name) {
    case 'undefined':
      return undefined;
    case 'pm.response.code':
    case 'responseCode.code':
      return answered(effects, status);
    case 'pm.response.status':
    case 'responseCode.name':
      return answered(effects, new Named('reason'));
    case 'pm.response.responseTime':
    case 'responseTime':
      return answered(effects, new Read('durationMs'));
    case 'pm.response.responseSize':
      return answered(effects, new Read('size'));
    case 'responseBody':
      return answered(effects, new Read('text'));
    case 'pm.response.to':
      return answered(effects, new Expectation(new Named('pm.response')));
    case 'pm.info.requestName':
    case 'request.name':
      return effects.request.name;
    case 'pm.request.method':
    case 'request.method':
      return effects.request.method;
    case 'pm.request.body.raw':
    case 'request.data':
      return answered(effects, new Named('request body'));
    default:
      return new Named(name);
  }
}

export function callNamed(callee: Named, args: unknown[], effects: Effects, invoke: Invoke): unknown {
  const { name } = callee;
  const [first, second] = args;
  const setIn = scopeSetBy(name);
  if (setIn) {
    const isOld = name.startsWith('postman.set');
    return effects.set(
      setIn,
      literalText(first),
      /unset|clear/.test(name) ? undefined : isOld ? asString(second) : second,
    );
  }
  const [, owner = '', verb] = /^(.*)\.(\w+)$/.exec(name) ?? [];
  const scope = scopes.get(owner);
  if (scope && (verb === 'get' || verb === 'has')) {
    const value = effects.get(scope === 'local' ? undefined : scope, literalText(first));
    return verb === 'get' ? value : new Truth(isDefined(value));
  }
  if (scope && verb === 'replaceIn') {
    const text = literalText(first);
    if (effects.settings.some(({ name }) => text.includes(`{{${name}}}`))) refuse('replaceIn() of a value just set');
    return new Text(effects.variables.fill(text, refuse), { type: 'string' });
  }
  if (owner === '_' && /^(forEach|each|every|some|find|map|includes)$/.test(verb ?? ''))
    return methodOf(first, verb === 'each' ? 'forEach' : (verb as string), [second], effects, invoke);
  if (/^pm\.request\.(headers\.(add|upsert|remove)|(add|upsert|remove)Header)$/.test(name) && !effects.hasResponse)
    return changeHeader(name, first, effects);

  switch (name) {
    case 'pm.test':
      if (!(second instanceof Closure) || second.node.params.length > 0)
        refuse('a test that ends later, or has no function');
      effects.test(typeof first === 'string' ? first : undefined, () => invoke(second, []));
      return new Named('pm');
    case 'pm.test.skip':
      return new Named('pm');
    case 'pm.expect':
      return new Expectation(first);
    case 'pm.expect.fail':
      return effects.check(false);
    case 'postman.getEnvironmentVariable':
      return effects.get('environment', literalText(first));
    case 'postman.getGlobalVariable':
      return effects.get('globals', literalText(first));
    case 'pm.response.text':
      return answered(effects, new Read('text'));
    case 'pm.response.json':
      effects.need(answered(effects, isJson));
      return body;
    case 'pm.response.headers.get':
    case 'postman.getResponseHeader':
      return answered(effects, header(first));
    case 'pm.response.headers.has':
    case 'responseHeaders.hasOwnProperty':
      return answered(effects, new Truth(args.length > 1 ? equals(header(first), second) : hasHeader(first)));
    case 'pm.cookies.has':
      return answered(
        effects,
        new Truth(
          args.length > 1 ? equals(new Read(`${cookie(first)}.value`), second) : isDefined(new Read(cookie(first))),
        ),
      );
    case 'pm.cookies.get':
      return answered(effects, new Read(`${cookie(first)}.value`));
    case 'tv4.validate':
    case 'ajv.validate':
      return args.length > 2
        ? refuse(`${name}() with options`)
        : new Truth(name.startsWith('tv4') ? fitsSchema(first, second) : fitsSchema(second, first));
    case 'ajv.compile':
      return new Named('validate', first);
    case 'validate':
      return new Truth(fitsSchema(first, callee.of));
    case 'require':
      return new Named(
        { ajv: 'Ajv', lodash: '_', tv4: 'tv4', uuid: 'uuid' }[
          literalText(first).replace(/\W.*/s, '') as 'ajv'
        ]?.toString() ?? refuse('require()'),
      );
    default:
      return callBuiltIn(name, args, effects);
  }
}

function changeHeader(callee: string, given: unknown, { request, variables }: Effects): void {
  const [key, value] =
    typeof given === 'string' ? given.split(/:\s*(.*)/s) : isObject(given) ? [given.key, given.value] : [];
  const name = literalText(key);
  if (!callee.includes('add'))
    request.headers = request.headers.filter(([other]) => other.toLowerCase() !== name.toLowerCase());
  if (!callee.includes('remove')) request.headers.push([name, variables.textOf(value)]);
}

function callBuiltIn(name: string, args: unknown[], effects: Effects): unknown {
  const [first, second] = args;
  const { random } = effects.variables;
  switch (name) {
    case 'JSON.parse':
      return parsed(first, effects);
    case 'JSON.stringify':
      if (args.length > 1) refuse('JSON.stringify() with options');
      if (first instanceof Read && first.root === 'body' && first.keys.length === 0) return first.through('string');
      return first instanceof Symbolic || /\\u0000/.test(JSON.stringify(dataOf(first)))
        ? refuse('this use of JSON.stringify()')
        : JSON.stringify(first);
    case 'Array.isArray':
      return new Truth(hasType(first, 'array'));
    case 'Number.isInteger':
      return new Truth(hasType(first, 'integer'));
    case 'Object.keys':
      if (first instanceof Read) effects.need(any(hasType(first, 'object'), hasType(first, 'array')));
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
    case 'btoa':
    case 'encodeURIComponent': {
      const text = effects.variables.textOf(first);
      return new Text(through(text, name === 'btoa' ? 'base64' : 'urlEncode'), { type: 'string' });
    }
    case 'Date.now':
      return new Text(random.milliseconds(), { type: 'number' });
    case 'now.toISOString':
      return new Text(expression('now'), { type: 'string' });
    case 'now.getTime':
      return new Text(random.milliseconds(), { type: 'number' });
    case 'uuid.v4':
      return new Text(random.uuid(), { type: 'string' });
    case 'Math.random':
      return new Named('random', [0, 1]);
    case '_.random':
      if (typeof first !== 'number' || typeof (second ?? 0) !== 'number') refuse('this use of _.random()');
      return random.between(second === undefined ? 0 : first, (second ?? first) as number);
    case 'Math.floor':
    case 'Math.round':
    case 'Math.ceil': {
      if (typeof first === 'number') return Math[name.slice(5) as 'floor'](first);
      if (!(first instanceof Named) || first.name !== 'random') refuse(`this use of ${name}()`);
      const [least, most] = first.of as [number, number];
      return random.between(Math.floor(least) + 1, Math.ceil(most) - 1);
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
  if (text instanceof Text && !text.about.captures) return new Text(through(text.text, 'string | json'));
  try {
    if (isPrimitive(text)) return JSON.parse(String(text));
  } catch {}
  return refuse('this use of JSON.parse()');
}
