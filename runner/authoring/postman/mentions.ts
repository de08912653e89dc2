/** How a collection and its environment use the names of variables, found without reading their scripts as code. */
import { type Fields, fieldsOf, forEachString, isObject } from '../../values/values.ts';
import { addressOf } from './request.ts';

export interface Mentions {
  /** The names that something is sure to read. */
  names: Set<string>;
  /** Whether anything may read it. A variable that is only ever set changes nothing. */
  isRead(name: string): boolean;
  /** The names that start a request's URL. */
  bases: Set<string>;
  /** Some script has a name `data` of its own. */
  declaresData: boolean;
}

export function mentionsIn(files: Fields[], requests: unknown[]): Mentions {
  const names = new Set<string>();
  let isComputed = false;
  let declaresData = false;
  forEachString(files, (text) => {
    for (const [, ...found] of text.matchAll(
      /\{\{([^{}]+)\}\}|(?:get\w*|has)\(\s*["'`]([^"'`]+)|(?:environment|globals)(?:\.|\[["'])(?!(?:get|has)\()([\w-]+)/g,
    ))
      names.add(found.join(''));
    declaresData ||= /\b(const|let|var)\s+(\{[^{}]{0,200})?\bdata\b/.test(text);
    isComputed ||= /(?:environment|globals|ariables)(?:\.get\(|\[)\s*(?![\s"'])|Variable\(\s*\w/.test(text);
  });
  const addresses = requests.map((request) => addressOf(isObject(request) ? fieldsOf(request).url : request));
  const bases = addresses.flatMap(
    (address) => /^[^/{]*(?:\/\/)?(?:\{\{[^{}]+\}\}:(?:\/\/)?)*\{\{[^{}]+\}\}/.exec(address) ?? [],
  );
  return {
    names,
    declaresData,
    isRead: (name) => isComputed || names.has(name),
    bases: new Set(bases.flatMap((base) => base.match(/(?<=\{\{)[^{}]+/g) ?? [])),
  };
}
