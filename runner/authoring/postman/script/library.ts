/** The parts of Postman's sandbox that scripts commonly use. */
import { namesIn } from '../../convert/references.ts';
import { refuse } from '../../convert/refusal.ts';
import type { VariableScope } from '../variables.ts';
import { callBuiltIn } from './built-ins.ts';
import { body, cookie, Expectation, hasHeader, header, isJson } from './chai.ts';
import { choice } from './choices.ts';
import type { Claim } from './claims.ts';
import { Time, timeMethod } from './dates.ts';
import type { Effects } from './effects.ts';
import { expiry } from './expiry.ts';
import { callLodash } from './lodash.ts';
import { type Invoke, methodOf } from './methods.ts';
import type { Scope } from './names.ts';
import { equals, isDefined, isPresent, settled, status } from './predicates.ts';
import { callOfRequest, partOfRequest } from './request.ts';
import { fitsSchema, isInEach } from './schemas.ts';
import { asString } from './text.ts';
import { Closure, contentOf, literalText, Named, Read, Text, Truth, WouldThrow } from './values.ts';

const scopes = new Map<string, VariableScope>([
  ['pm.environment', 'environment'],
  ['pm.collectionVariables', 'collection'],
  ['pm.globals', 'globals'],
  ['pm.variables', 'local'],
]);
const modules = new Map(
  Object.entries({ ajv: 'Ajv', lodash: '_', tv4: 'tv4', 'crypto-js': 'CryptoJS' }).concat(
    ['uuid', 'moment', 'atob', 'btoa'].map((name) => [name, name]),
  ),
);

/** The scope that a call sets a variable in, such as `pm.globals.set`. */
export function scopeSetBy(callee: string): VariableScope | undefined {
  const old = /^postman\.(?:set|clear)(Environment|Global)Variable$/.exec(callee)?.[1];
  return old
    ? old === 'Global'
      ? 'globals'
      : 'environment'
    : scopes.get(/^(.*)\.(?:un)?set$/.exec(callee)?.[1] ?? '');
}

/** The scope that a call empties, such as `pm.globals.clear`. */
export const scopeClearedBy = (callee: string) =>
  /\.clear(\w+s)?$/.test(callee) ? scopeSetBy(callee.replace(/clear$/, 'set').replace(/s$/, '')) : undefined;

function answered<T>(effects: Effects, value: T): T {
  return effects.hasResponse ? value : refuse('a response before the request');
}

const globals =
  /^(pm|postman|tests|environment|globals|data|request|response(Body|Code|Time|Headers)|console|tv4|_|require|undefined|setTimeout|CryptoJS|btoa|atob|Buffer|eval|RegExp|isNaN|(en|de)codeURIComponent|parse(Int|Float)|JSON|Math|Date|Array|Set|Object|Number|String|Boolean)$/;
/** The other objects whose parts can be read without an error. */
const objects =
  /^(Object\.prototype(\.hasOwnProperty)?|content info|ajv|CryptoJS\.enc(\.(Utf8|Base64))?|validate|uuid|moment|pm\.(info|environment|globals|(collectionV|v)ariables|iterationData|cookies|execution|visualizer|test|expect|response(\.headers)?|request(\.(headers|body|url(\.query)?))?))$/;

/** A name that Postman does not define would throw, or is another script's. */
export function globalOf(name: string, effects: Effects): unknown {
  if (!globals.test(name)) throw new WouldThrow(`the name ${name}`);
  return named(name, effects);
}

type Home = NonNullable<Scope['home']>;

/** A function that an earlier script made keeps that script's `pm`. It still reports checks, but its variables are old. */
export function earlierGlobalOf(name: string, home: Home, effects: Effects): unknown {
  if (name === 'pm') return new Named('earlier pm', home);
  const isOfScript = /^(postman|tests|environment|globals|request|response\w+|setTimeout)$/.test(name);
  return isOfScript ? refuse(`the ${name} of an earlier script`) : globalOf(name, effects);
}

export function partOf({ name, of }: Named, key: string, effects: Effects): unknown {
  if (name.startsWith('earlier ')) {
    const isOwn = (of as Home).effects === effects && /^(response|request|cookies|info)$/.test(key);
    if (name === 'earlier pm' && (isOwn || /^(test|expect)$/.test(key))) return named(`pm.${key}`, effects);
    return new Named(`${name}.${key}`, of);
  }
  if (name === 'errors') return new Named('message', key === 'message' ? 'string' : undefined);
  return globals.test(name) || objects.test(name)
    ? named(`${name}.${key}`, effects)
    : refuse('a part of a computed value');
}

function callEarlier({ name, of }: Named, key: unknown, effects: Effects, invoke: Invoke): unknown {
  const own = name.replace('earlier ', '');
  const isUnchanged =
    scopes.has(own.replace(/\.(get|has)$/, '')) &&
    !effects.settings.some((one) => one.name === key) &&
    effects.variables.changedAt(literalText(key)) <= ((of as Home).changes ?? 0);
  return isUnchanged ? callNamed(new Named(own), [key], effects, invoke) : refuse('the pm of an earlier script');
}

/** All that a response has. Any other name gives undefined. */
const ofResponse =
  /^(code|status|response(Time|Size)|headers|cookies|stream|to|id|_.*|json(p)?|text|size|reason|contentInfo|dataURI|originalRequest|name|description|disabled|meta|update|forEachParent|findParentContaining|parent|setParent|describe|mime|encoding|to[A-Z]\w*|constructor|valueOf|hasOwnProperty|downloadedBytes|events)$/;

/** What a name such as `pm.response.code` stands for. */
function named(name: string, effects: Effects): unknown {
  if (
    effects.isReply &&
    /^(pm\.(response|request|cookies)|request|response[A-Z]\w*|postman\.getResponseHeader)$/.test(name)
  )
    refuse('a part of another response');
  const [, scope, variable] = /^(environment|globals)\.(.*)$/s.exec(name) ?? [];
  if (variable !== undefined) return effects.get(scope as VariableScope, variable);
  // Most likely the script means a `data` of its own, which is out of scope.
  if (name === 'data' && effects.variables.mentions.declaresData) throw new WouldThrow('the name data');
  if (name.startsWith('data.')) return effects.variables.datum(name.slice('data.'.length));
  const ofRequest = partOfRequest(name, effects);
  if (ofRequest) return ofRequest[0];
  const field = /^pm\.response\.(\w+)$/.exec(name)?.[1];
  if (field && !ofResponse.test(field)) return answered(effects, undefined);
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
    case 'tv4.error':
    case 'ajv.errors':
    case 'validate.errors': {
      const { by, claim = true, place } = effects.validation ?? {};
      const isLast = by && name.startsWith(by) && place?.every((one) => effects.conditions.includes(one));
      return isLast ? errorsOf(claim) : new Named('message');
    }
    case 'pm.info.iteration':
      return 0;
    case 'content info.contentType':
      return header('content-type').through('regex("^[^;]*") | trim');
    default:
      return new Named(name);
  }
}

export function callNamed(callee: Named, args: unknown[], effects: Effects, invoke: Invoke): unknown {
  const { name } = callee;
  const [first, second] = args;
  const setIn = scopeSetBy(name);
  if (setIn) {
    // Postman stores a date as JSON does.
    const value = second instanceof Time && name.startsWith('pm.') ? timeMethod(second, 'toJSON', [], effects) : second;
    const isOld = name.startsWith('postman.set') && !(value instanceof Error || value === expiry);
    if (value instanceof Read) effects.need(isInEach(value));
    // Postman keeps an undefined value, and later scripts get null.
    const stored = value === undefined ? new Error() : isOld ? asString(value) : value;
    return effects.set(setIn, literalText(first), /unset|clear/.test(name) ? undefined : stored);
  }
  const cleared = scopeClearedBy(name);
  if (cleared) return effects.clear(cleared);
  const [, owner = '', verb] = /^(.*)\.(\w+)$/.exec(name) ?? [];
  const scope = scopes.get(owner);
  if (scope && (verb === 'get' || verb === 'has')) {
    const value = effects.get(scope === 'local' ? undefined : scope, literalText(first));
    return verb === 'get' ? value : new Truth(isDefined(value));
  }
  if (scope && verb === 'toObject') return new Named('variables by name', scope === 'local' ? undefined : scope);
  if (scope && verb === 'replaceIn') {
    if (first instanceof Text && first.about.given && !String(settled(first)).includes('{{')) return first;
    if (first instanceof Text && !first.about.given && !first.text.includes('{{') && namesIn(first.text).length === 0)
      return first;
    const text = literalText(contentOf(first));
    if (effects.settings.some(({ name }) => text.includes(`{{${name}}}`))) refuse('replaceIn() of a value just set');
    const filled = effects.variables.fill(text, refuse);
    return filled.includes('\0') ? new Text(filled, { type: 'string' }) : filled;
  }
  if (owner === '_') return callLodash(verb ?? '', args, effects, invoke);
  if (name.startsWith('earlier ')) return callEarlier(callee, first, effects, invoke);
  if (/^pm\.request\.url\.query\.(find|filter|each|map)$/.test(name))
    return methodOf(
      callOfRequest('url.query.all', [], effects),
      verb === 'each' ? 'forEach' : String(verb),
      args,
      effects,
      invoke,
    );
  if (name.startsWith('pm.request.')) return callOfRequest(name.slice('pm.request.'.length), args, effects);

  switch (name) {
    case 'pm.test':
      // Postman reports it as skipped.
      if (second === undefined) return new Named('pm');
      if (!(second instanceof Closure) || second.node.params.length > 0) refuse('a test that ends later');
      effects.test(typeof first === 'string' ? first : undefined, () => invoke(second, []));
      return new Named('pm');
    case 'pm.test.skip':
      return new Named('pm');
    case 'pm.expect':
      return new Expectation(first);
    case 'pm.expect.fail':
      return effects.check(false);
    case 'pm.iterationData.get':
      return effects.variables.datum(literalText(first));
    case 'pm.iterationData.has':
      // The environment must give it.
      return true;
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
    case 'pm.cookies.toObject':
      return answered(effects, new Named('cookies by name'));
    case 'pm.response.headers.count':
      return answered(effects, new Read('headers | count'));
    case 'pm.cookies.get':
      return answered(effects, new Read(`${cookie(first)}.value`));
    case 'pm.response.headers.toObject':
      return answered(effects, new Named('headers by name'));
    case 'pm.response.contentInfo':
      return answered(effects, new Named('content info'));
    case 'pm.response.reason':
      return answered(effects, new Named('reason'));
    case 'tv4.validate':
    case 'tv4.validateResult':
    case 'tv4.validateMultiple':
    case 'ajv.validate': {
      if (args[name.startsWith('tv4') ? 3 : 2]) refuse(`${name}() with options`);
      const valid = validated(
        name.startsWith('tv4') ? fitsSchema(first, second) : fitsSchema(second, first),
        callee,
        effects,
      );
      return name.endsWith('validate')
        ? valid
        : { valid, error: errorsOf(valid.claim), errors: new Named('message', 'array') };
    }
    case 'ajv.errorsText':
      return new Named('message', 'string');
    case 'ajv.compile':
      return new Named('validate', first);
    case 'validate':
      return validated(fitsSchema(first, callee.of), callee, effects);
    case 'Object.hasOwn':
    case 'Object.prototype.hasOwnProperty.call':
      effects.need(isPresent(first));
      return methodOf(first, 'hasOwnProperty', [second], effects, invoke);
    case 'require':
      return new Named(modules.get(literalText(first)) ?? refuse('require() of this module'));
    default:
      return callBuiltIn(name, args, effects, invoke);
  }
}

/** A validator keeps what it last found wrong. */
function validated(claim: Claim, { name }: Named, effects: Effects): Truth {
  effects.validation = effects.isInLoop
    ? undefined
    : { by: name.replace(/\..*/, ''), claim, place: effects.conditions };
  return new Truth(claim);
}

const errorsOf = (isValid: Claim) => choice(isValid, null, new Named('errors'));
