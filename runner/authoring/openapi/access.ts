/** What a document says of its address and its credentials, as the environment would say it. */
import { maskCredentials } from '../../../manifest-schema/credentials.ts';
import { placeholdersIn } from '../../../manifest-schema/placeholders.ts';
import { type Fields, fieldsOf, forEachString, listOf, textIn } from '../../values/values.ts';
import { type Needs, variableFor } from '../needs.ts';
import { type ApiDocument, type Operation, unlessOutside } from './document.ts';

/** `written` is all that may hold the target's placeholders. */
export function needsOf(document: ApiDocument, operations: Operation[], target: string, written: unknown): Needs {
  const secrets = new Set<string>();
  forEachString(written, (text) => {
    for (const { scope, key } of placeholdersIn(text)) if (scope === target) secrets.add(key);
  });
  const [base = ''] = usualBases(document, operations);
  const url = /^https?:\/\/[^@{]+$/.test(base) ? maskCredentials(base) : variableFor(target, 'url') + pathOf(base);
  const settings = waysIn(document, operations).map((schemes) => settingsOf(schemes, target));
  const {
    access,
    query = [],
    keys = [],
  } = settings.find((one) => Object.keys(one.access).length + one.query.length > 0) ?? {};
  // The name of a key's header or parameter may not tell that it is secret.
  for (const key of keys) secrets.add(key);
  const pairs = query.map(({ name, secret }) => `${name}=${variableFor(target, secret)}`);
  return { target, url: pairs.length > 0 ? `${url}?${pairs.join('&')}` : url, access, secrets: [...secrets] };
}

const pathOf = (base: string) => base.replace(/^(\w+:)?\/\/[^/]*|^[^/]*/, '');

/** Tells whether an operation is on a server of its own, which the target's URL does not lead to. */
export function isElsewhere(document: ApiDocument, operations: Operation[]): (operation: Operation) => boolean {
  const usual = usualBases(document, operations);
  return (operation) => hasOwnServers(operation) && !basesOf(operation.fields).some((base) => usual.includes(base));
}

const hasOwnServers = ({ fields }: Operation) => listOf(fields.servers).length > 0;

/** The document's, unless every operation has its own. */
const usualBases = ({ root }: ApiDocument, operations: Operation[]) =>
  basesOf((operations.every(hasOwnServers) && operations[0]?.fields) || root);

function basesOf({ servers, host, basePath, schemes }: Fields): string[] {
  const urls = listOf(servers).map(({ url, variables }) =>
    textIn(url).replace(/\{([^{}]+)\}/g, (whole, name) => String(fieldsOf(fieldsOf(variables)[name]).default ?? whole)),
  );
  const ofSwagger = (host ? `${[schemes ?? 'https'].flat()[0]}://${host}` : '') + textIn(basePath);
  return (urls.length > 0 ? urls : [ofSwagger]).map((url) => url.replace(/\/$/, ''));
}

/** The security schemes that operations ask for, as lists of those that go together. */
function waysIn(document: ApiDocument, operations: Operation[]): Fields[][] {
  const { root } = document;
  const schemeOf = (name: string) =>
    unlessOutside(
      () =>
        document.follow(
          document.follow(root.securityDefinitions ?? document.follow(root.components).securitySchemes)[name],
        ),
      () => ({}),
    );
  const ways = operations.flatMap(({ fields }) => listOf(fields.security ?? root.security));
  return ways.map((way) => Object.keys(way).map(schemeOf));
}

/** A target's `auth` and `headers`, the parameters for the query of its URL, and the secrets that those read. */
function settingsOf(schemes: Fields[], target: string) {
  const variable = (key: string) => variableFor(target, key);
  const keys = schemes.filter(({ type }) => type === 'apiKey');
  const keysIn = (place: string) =>
    keys
      .filter((key) => key.in === place)
      .map(({ name }) => ({
        name: String(name),
        secret: keys[1] ? String(name).toUpperCase().replace(/\W/g, '_') : 'KEY',
      }));
  const cookies = keysIn('cookie').map(({ name, secret }) => `${name}=${variable(secret)}`);
  const headers = keysIn('header').map(({ name, secret }) => [name, variable(secret)]);
  if (cookies.length > 0) headers.push(['Cookie', cookies.join('; ')]);
  const [auth] = schemes.flatMap(({ type, scheme }): object | [] => {
    if (type === 'basic' || /^basic$/i.test(textIn(scheme)))
      return { type: 'basic', username: variable('user'), password: variable('password') };
    const hasToken = type === 'oauth2' || type === 'openIdConnect' || /^bearer$/i.test(textIn(scheme));
    return hasToken ? { type: 'bearer', token: variable('token') } : [];
  });
  const access = { ...(auth && { auth }), ...(headers.length > 0 && { headers: Object.fromEntries(headers) }) };
  return { access, query: keysIn('query'), keys: ['header', 'query'].flatMap(keysIn).map(({ secret }) => secret) };
}
