/** Reads Hurl files as a suite. Each file is a scope and a requirement. */

import { readdirSync, statSync } from 'node:fs';
import { dirname, isAbsolute, join, relative, resolve, sep } from 'node:path';
import { secretsIn } from '../../../manifest-schema/in-text/secrets-in.ts';
import { readFromDisk } from '../../../manifest-schema/input-files.ts';
import { InvalidInput } from '../../../manifest-schema/problems.ts';
import { fileErrors, readText } from '../../../manifest-schema/source/source.ts';
import { withSlashes } from '../../files/paths.ts';
import { attempt, refuse } from '../convert/refusal.ts';
import type { Call, Suite } from '../convert/suite.ts';
import { isSecretVariable } from '../convert/variables.ts';
import { headline } from '../safety/text.ts';
import { applyOptions } from './options.ts';
import { parseHurl } from './parse.ts';
import { addRequest } from './request.ts';
import { acceptStatuses, addResponse, expectedOf } from './response.ts';
import { Scope } from './scope.ts';
import { type Entry, hasTemplate } from './syntax.ts';

/** `paths` are files, or folders of them. `folder` is that of the manifest. */
export async function readHurlSuite(paths: string[], folder: string): Promise<Suite> {
  const files = [...new Map(paths.flatMap(filesAt).map((file) => [resolve(file), file])).values()];
  const constants = new Map<string, string[]>();
  const groups = groupsOf(files);
  const calls = files.flatMap((file, index) => callsOf(file, groups[index] as string, new Scope(constants), folder));
  for (const call of new Map(calls.map((call) => [call.extras, call])).values()) await acceptStatuses(call);
  // So that the environment is told to keep these among its secrets.
  const values: Suite['values'] = new Map();
  for (const [name, value] of calls.flatMap(({ sets = [] }) => sets))
    if (!hasTemplate(value) && isSecretVariable(name, value)) values.set(name, { value, isSecret: true });
  return { calls, values };
}

function filesAt(path: string): string[] {
  if (!statSync(path, { throwIfNoEntry: false })?.isDirectory()) return [path];
  const names = readdirSync(path, { recursive: true, encoding: 'utf8' }).filter(
    (name) => /\.hurl$/i.test(name) && !name.split(sep).some((part) => /^(\.|node_modules$)/.test(part)),
  );
  if (names.length === 0) throw new InvalidInput([{ file: path, message: 'the folder has no .hurl file' }]);
  return names
    .map(withSlashes)
    .sort()
    .map((name) => join(path, name));
}

/** Each file's name, after as many of its folders as tell it from the others. */
function groupsOf(files: string[]): string[] {
  const parts = files.map((file) =>
    resolve(file)
      .replace(/\.hurl$/i, '')
      .split(sep),
  );
  const tail = (of: string[], count: number) => of.slice(-count).join('/');
  return parts.map((own) => {
    let count = 1;
    while (count < own.length && parts.some((other) => other !== own && tail(other, count) === tail(own, count)))
      count++;
    return tail(own, count);
  });
}

function callsOf(file: string, group: string, scope: Scope, folder: string): Call[] {
  const home = resolve(dirname(file));
  const inside = (name: string) => {
    const path = resolve(home, name);
    const fromHome = relative(home, path);
    return fromHome.split(sep)[0] === '..' || isAbsolute(fromHome)
      ? refuse(`"${name}" is outside its file's folder`)
      : path;
  };
  const read = (name: string) => {
    const path = inside(name);
    try {
      return readFromDisk({ name, path }, home);
    } catch (error) {
      const { code = '', message } = error as NodeJS.ErrnoException;
      return refuse(`"${name}" cannot be read: ${fileErrors[code] ?? message}`);
    }
  };
  const [sent, skipped]: [Call[], Call[]] = [[], []];
  let sets: Call['sets'] = [];
  let followsAll = false;
  for (const entry of parseHurl(readText(file), file)) {
    followsAll ||= mayUseCookies(entry);
    const isGraphql = entry.body?.type === 'text' && entry.body.form === 'graphql';
    const call: Call = {
      ...{ scope: file, group, name: nameOf(entry), followsAll, sets },
      request: { method: entry.method, address: '', headers: [], followRedirects: false },
      ...{ checks: [], extras: [], lost: [], spoils: [], gaps: [] },
    };
    scope.call = call;
    const times = applyOptions(entry.options, scope);
    attempt(
      () => addRequest(entry, scope, (name) => withSlashes(relative(folder, inside(name)))),
      (reason) => call.gaps.push(reason),
    );
    if (entry.response) addResponse(entry.response, times === 0 ? scope.aside() : scope, read);
    // Verdict's own GraphQL test fails on a reply with errors, which an entry may expect.
    call.isGraphql = isGraphql && !/errors/.test(JSON.stringify([call.checks, call.extras]));
    // Whatever writes may be a login, under any name.
    followsAll ||= !call.isGraphql && !/^(GET|HEAD|OPTIONS)$/.test(entry.method);
    // A skipped entry still sets its variables. It stands apart, so that it does not disable the others.
    sets = times === 0 ? [...(call.sets ?? [])] : [];
    if (times === 0) skipped.push({ ...call, scope: `${file}\n${skipped.length}`, gaps: ['Hurl skips it'] });
    for (let count = 0; count < times; count++) sent.push(count === 0 ? call : { ...call, followsAll: true });
  }
  return [...sent, ...skipped];
}

/** The entries of a file share cookies. No file says which response sets one, so this looks for the signs. */
function mayUseCookies({ url, form, response }: Entry): boolean {
  if (form.length > 0 || /log[-_]?[io]n|sign[-_]?(in|up)|auth|session|cookie|[cx]srf/i.test(url)) return true;
  // A site's pages usually start a session.
  if (/^(\0\w+\0|\w+:\/\/[^/]*)\/?$|\.(html?|php|aspx|jsp)\b/.test(url)) return true;
  if (!response) return false;
  const { status = 0, captures, asserts } = response;
  return (
    (status >= 300 && status < 400) ||
    expectedOf(response, /^set-cookie$/i).length > 0 ||
    [...captures, ...asserts].some(({ terms }) => /^(cookie|xpath)$/.test(terms[0]?.name ?? '')) ||
    expectedOf(response, /^content-type$/i).some((type) => type.includes('html')) ||
    captures.some(({ name, terms }) => /[cx]srf/i.test(name) || terms[0]?.name !== 'jsonpath')
  );
}

/** A comment may give away a password, and so may a URL's query. */
function nameOf({ title, method, head }: Entry): string {
  const path = head.replace(/^\S+\s+(\w+:\/\/[^/?]*|\{\{[^}]*\}\}(?=\/|$))?/, '').replace(/\?.*/s, '');
  const name = title && secretsIn(title).length === 0 ? title : `${method} ${path || '/'}`;
  return headline(name.replace(/^(\d+)\.\s/, '$1 ')) ?? method;
}
