/** Reads a Postman collection, v2.0 or v2.1, as the suite that a run of it would be. */
import { dirname } from 'node:path';
import { InvalidInput } from '../../../manifest-schema/problems.ts';
import { readText } from '../../../manifest-schema/source/source.ts';
import { type Fields, fieldsOf, forEachString, isObject, listOf } from '../../values/values.ts';
import type { Call, Suite } from '../convert/suite.ts';
import { namesCredential } from '../safety/portability.ts';
import type { Sending } from './body.ts';
import { headersOf, queryOf, requestOf } from './request.ts';
import { Effects } from './script/effects.ts';
import { outcomeOf } from './script/outcome.ts';
import { readScript } from './script/script.ts';
import { isOn, plainText, Variables } from './variables.ts';

const mostDepth = 200;

/** The parser's own message quotes the text, which may hold a secret. */
function jsonIn(file: string): Fields {
  const text = readText(file);
  let depth = 0;
  try {
    const value = JSON.parse(text);
    for (let level = [value]; level.length > 0 && depth <= mostDepth; depth++)
      level = level.flatMap((one) => (typeof one === 'object' && one !== null ? Object.values(one) : []));
    if (depth <= mostDepth) return fieldsOf(value);
  } catch (error) {
    const offset = /at position (\d+)/.exec((error as Error).message)?.[1];
    const line = offset === undefined ? undefined : text.slice(0, Number(offset)).split('\n').length;
    throw new InvalidInput([{ file, line, message: 'this is not valid JSON' }]);
  }
  throw new InvalidInput([{ file, message: `it is nested more than ${mostDepth} deep` }]);
}

export function readCollection(file: string, environmentFile: string | undefined, manifest: string): Suite {
  const whole = jsonIn(file);
  // Postman's API wraps what its application exports.
  const collection = fieldsOf(whole.collection ?? whole);
  if (!Array.isArray(collection.item)) {
    const message = collection.requests
      ? 'this is a collection of v1; export it as v2.1'
      : 'this is not a Postman collection of v2.0 or v2.1: it has no "item"';
    throw new InvalidInput([{ file, message }]);
  }
  const given = environmentFile === undefined ? { values: [] } : jsonIn(environmentFile);
  const environment = fieldsOf('environment' in given ? given.environment : given);
  if (!Array.isArray(environment.values))
    throw new InvalidInput([
      { file: environmentFile, message: 'this is not a Postman environment: it has no "values"' },
    ]);
  return suiteOf(collection, environment, { collection: dirname(file), manifest: dirname(manifest) });
}

export function suiteOf(collection: Fields, environment: Fields, folders: Sending['folders']): Suite {
  const variables = new Variables(namesReadIn([collection, environment]));
  variables.load('environment', environment.values);
  variables.load('collection', collection.variable);
  let usesCookies = false;
  let jump: string | null | undefined;
  const calls = requestsIn([collection]).map((line): Call => {
    if (jump === line.at(-1)?.name) jump = undefined;
    const gaps = jump === undefined ? [] : ['Postman passes over it, after an earlier setNextRequest()'];
    const { next, ...call } = { ...callOf(line, { variables, folders, gaps }), followsAll: usesCookies };
    if (jump === undefined) jump = next;
    // From then on the requests share Postman's cookie jar, as a flow's steps do.
    usesCookies ||=
      /cookie/i.test(JSON.stringify([call.checks, call.captures, call.request.address])) ||
      setsCookie(line.at(-1) as Fields);
    return call;
  });
  // A script may give a credential to a variable of any name.
  for (const { request } of calls) {
    const fields = `${request.address} ${request.body ?? ''}`.matchAll(/(?<![\w-])([\w-]+)["\s]*[:=>]["\s]*(\0\w+\0)/g);
    const parts = Object.entries(request.multipart ?? {});
    for (const [name, value] of [...request.headers, ...parts, ...Array.from(fields, (found) => found.slice(1))])
      if (namesCredential(String(name))) variables.asSecret(String(value));
  }
  return { calls, values: variables.values };
}

const setsCookie = ({ response }: Fields) =>
  listOf(response).some(({ header }) =>
    listOf(header).some(
      ({ key, value }) => /^set-cookie$/i.test(plainText(key)) && /^[^=]*(sess|sid|auth|token)/i.test(plainText(value)),
    ),
  );

/** A variable that is only ever set changes nothing. */
function namesReadIn(files: Fields[]): (name: string) => boolean {
  const names = new Set<string>();
  let isComputed = false;
  forEachString(files, (text) => {
    for (const [, ...found] of text.matchAll(
      /\{\{([^{}]+)\}\}|(?:get\w*|has)\(\s*["'`]([^"'`]+)|(?:environment|globals)(?:\.|\[["'])([\w-]+)/g,
    ))
      names.add(found.join(''));
    isComputed ||= /(?:environment|globals|ariables)(?:\.get\(|\[)\s*(?![\s"'])|Variable\(\s*\w/.test(text);
  });
  return (name) => isComputed || names.has(name);
}

/** Each request, after the collection and the folders that it is in. */
function requestsIn(line: Fields[]): Fields[][] {
  return listOf(line.at(-1)?.item).flatMap((item) =>
    Array.isArray(item.item) ? requestsIn([...line, item]) : [[...line, item]],
  );
}

function callOf(line: Fields[], sending: Sending): Call & Pick<Effects, 'next'> {
  const { variables, gaps } = sending;
  const item = line.at(-1) as Fields;
  const request = isObject(item.request) ? item.request : { url: item.request };
  const name = plainText(item.name).trim() || 'A request';
  variables.request = name;
  const known = {
    name,
    method: plainText(request.method) || 'GET',
    headers: headersOf(request),
    query: queryOf(request),
  };

  const before = read(line, 'prerequest', new Effects(variables, false, known));
  gaps.push(...new Set(before.lost));
  const auth = [...line.slice(0, -1), request]
    .map((one) => fieldsOf(one.auth))
    .findLast(({ type }) => type && type !== 'inherit');
  const profile = Object.assign({}, ...line.map((one) => fieldsOf(one.protocolProfileBehavior)));
  const { call, json } = requestOf(request, known.headers, auth ?? {}, profile, sending);

  const after = read(line, 'test', new Effects(variables, true, { ...known, json }));
  const outcome = outcomeOf(after);
  const folders = line.slice(1, -1).map((folder) => plainText(folder.name).trim());
  const group = folders.join(' / ') || plainText(fieldsOf(line[0]?.info).name);
  // Verdict's own GraphQL test fails on a reply with errors that no path of an assertion names.
  const isGraphql = call.isGraphql && !/"errors"/.test(JSON.stringify(outcome.checks));
  return { scope: '', group, name, ...call, isGraphql, ...outcome, ...variables.take(), gaps, next: after.next };
}

function read(line: Fields[], listen: 'prerequest' | 'test', effects: Effects): Effects {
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
