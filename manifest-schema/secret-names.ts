/** The one table of names that mark a value as secret. */
import { compiled } from '../runner/values/compiled.ts';
import { flat } from '../runner/values/flat.ts';
import { memoized } from '../runner/values/memoized.ts';
import type { Fields } from '../runner/values/values.ts';

/** Where a name appears. The same word may be a credential in one place and data in another. */
export type Place =
  | 'field' // of a text in a body, a row or a log
  | 'number' // of a number there
  | 'group' // of an object there, all of whose fields are then secret
  | 'variable' // of the process, an env file or `vars`
  | 'header' // that a target is sent
  | 'query' // a parameter of an address
  | 'request' // a header or field of a test that is being written
  | 'signIn' // whatever describes a field of a sign-in form
  | 'storage'; // a cookie or an item that a sign-in has stored

const ofText: Place[] = ['field', 'variable', 'header', 'query', 'request', 'signIn', 'storage'];
const anyOf = (words: string) => `(?:${words.trim().split(/\s+/).join('|')})`;

/** Words before `key` that make it harmless, as in `sort key` and `public key`. */
const ordinaryKey = anyOf(`public pub publishable site host sort sorting order primary foreign unique composite natural
  partition range row column field index lookup search filter group cache idempotency dedup dedupe routing shard object
  s bucket storage file issue project parent item entity record resource test job task flag feature config setting meta
  translation message locale i\\sn label tag category type status event metric map short shortcut hot ctrl alt shift
  start end next last evaluated by`);
/** `USE_AUTH` and `allow-credentials` are switches. */
const notASwitch = `(?<!\\b${anyOf('is has use with no allow enable disable skip require requires')} )`;
/** What may follow a word that counts only at the end of a name, as in `STRIPE_KEY_LIVE`. V8 would unroll up to 3, slowly. */
const atEnd = `(?: ${anyOf('value hash hex b base pem old new confirm live test dev staging prod production')}){0,4}$`;

/** Patterns match a name's words, in lower case and separated by spaces. */
const table: [pattern: string, places: Place[]][] = [
  // These count inside a word too, as in PGPASSWORD and csrfmiddlewaretoken.
  [
    String.raw`pass ?(?:w(?:or)?d|phrase|code)|\bpwd\b|secret(?!ar)|token(?!s|iz)|authori[sz]ation|cookie|jwt|${notASwitch}credential`,
    [...ofText, 'number', 'group'],
  ],
  ['(?:api|access|private|master|signing|encryption|auth) ?key(?!board|word)', [...ofText, 'number', 'group']],
  [String.raw`sess(?:ion)? ?id\b|\b(?:auth|access|recovery|backup|otp|mfa) codes?$`, [...ofText, 'number', 'group']],
  // `tokens` is secret, except in a language model's usage counts.
  [
    String.raw`(?<!\b${anyOf('max min num n total input output prompt completion reasoning cached budget')} )tokens$`,
    [...ofText, 'group'],
  ],
  [String.raw`\b${anyOf('pw pin otp totp cvv cvc')}${atEnd}`, [...ofText, 'number']],
  [
    String.raw`\b${notASwitch}${anyOf('pass creds auth authentication bearer session sid signature hmac csrf xsrf')}${atEnd}`,
    ofText,
  ],
  [String.raw`\bauth header$|\w pat$|(?<!\b${ordinaryKey}) key${atEnd}`, ofText],
  [`^${anyOf('key sig pat')}${atEnd}`, ['variable', 'query', 'request']],
  [`^${anyOf('code appid appkey ticket')}$`, ['query']],
  [String.raw`\bkey$`, ['header']],
  [String.raw`pass|\b${anyOf('pw pin otp code key')}\b`, ['signIn']],
  [String.raw`sess|sid\b|auth(?!or)|key\b|csrf|xsrf`, ['storage']],
];

/** Names with these endings describe a secret and do not hold one, like `TOKEN_URL` and `password_changed_at`. */
const aboutASecret = new RegExp(
  ` ${anyOf(`urls? uri endpoint file path dir domain names? type kind format algorithm alg methods? mode version issuer
    audience count length size usage ttl age timeout lifetime expiry expiration expires(?:\\sin)? at date seconds
    enabled required supported policy`)}$`,
);

/** `x api key` for `X-API-Key`, `xAPIKey` and `X_API_KEY_2`. */
const wordsOf = (name: string) =>
  (name.match(/[A-Z]{2,40}s(?![a-z])|[A-Z]?[a-z]+|[A-Z]+?(?=[A-Z][a-z]|[^A-Z]|$)/g) ?? []).join(' ').toLowerCase();

const matcherFor = memoized((place: Place) => {
  const pattern = compiled(table.flatMap(([source, places]) => (places.includes(place) ? source : [])).join('|'));
  const matches = (name: string) => {
    const words = wordsOf(name.slice(0, 1000));
    return pattern.test(words) && (place === 'signIn' || place === 'storage' || !aboutASecret.test(words));
  };
  // A body repeats a few names many times.
  const remembered = memoized(matches, 5000, flat);
  return (name: string) => (name.length < 100 ? remembered(name) : matches(name));
});

export function isSensitiveName(name: string, place: Place = 'field'): boolean {
  // The shell's working directory.
  if (place === 'variable' && name === 'PWD') return false;
  return matcherFor(place)(name);
}

/** For a URL parameter. A short `code` or `key` is more likely a country code or an issue key than a secret. */
export const isSensitiveParameter = (name: string, value: string) =>
  isSensitiveName(name, value.length < 12 ? 'field' : 'query');

/** As `isSensitiveName`, for a field of a field: the `id` of a `session` is secret, though its `user` is not. */
export const isSensitiveField = (name: string, parent: string, place: Place = 'field') =>
  isSensitiveName(name, place) || (isSensitiveName(parent, place) && /^(id|key|code|value|content)$/i.test(name));

/** Whether the names that lead to a value, from the outermost, say that it is secret. */
export function isSensitiveNames(names: string[], place: Place = 'field'): boolean {
  const last = names.at(-1) ?? '';
  if (names.at(-3) === 'cookies' && /^(path|domain|expires|sameSite)$/.test(last)) return false;
  if (isSensitiveField(last, names.at(-2) ?? '', place)) return true;
  const group = names.find((name, index) => index < names.length - 1 && isSensitiveName(name, 'group'));
  if (group === undefined || /^(type|kind|length|(user|file)?_?name|content_?type)$/i.test(last)) return false;
  return place !== 'number' || isSensitiveName(group, 'number');
}

/** A path up to its first filter. A `|` in quotes or in a placeholder starts none, and nor does `||`. */
export const withoutFilters = (path: string) =>
  path.includes('|')
    ? (/^(?:"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|\$\{[^}]*\}|\|\||[^|])*/s.exec(path)?.[0].trimEnd() ?? path)
    : path;

/**
 * The names in a path such as `body.users[0].password`. Those of a condition count: `[?(@.name == 'token')].value`.
 * Those of filters do not: `sha256` and `jwt` name no field.
 */
export const namesInPath = memoized(
  (path: string): string[] => withoutFilters(path).match(/[A-Za-z_][\w -]*/g) ?? [],
  1000,
);

export const isSensitivePath = (path: string) => isSensitiveNames(namesInPath(path));

/** A field's name; for the `value` of `{name: 'password', value: '…'}`, the sensitive name beside it. */
export function nameOfField(fields: Fields, key: string): string {
  const label = (key === 'value' || key === 'Value') && (fields.name ?? fields.key ?? fields.Name ?? fields.Key);
  return typeof label === 'string' && isSensitiveName(label) ? label : key;
}
