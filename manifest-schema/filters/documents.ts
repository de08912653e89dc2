import { messageOf } from '../../runner/errors/target-error.ts';
import { loadBuilt } from '../../runner/files/installation.ts';
import { parseJson } from '../../runner/values/json.ts';
import { limits } from '../../runner/values/limits.ts';
import { memoized } from '../../runner/values/memoized.ts';
import { isObject, isTruthy } from '../../runner/values/values.ts';
import { withinTime } from '../../runner/values/within-time.ts';
import { BadPath, type Path, parsePath } from '../path.ts';
import { type Reading, readPath } from '../read-path.ts';
import { defineFilter, problemIn, refuse } from './definition.ts';
import { textOfBase64 } from './text.ts';

const load = memoized(loadBuilt<typeof import('./markup.ts')>);

/** The parsers are a bundle of their own, which most runs never read. */
function withMarkup<T>(work: (markup: typeof import('./markup.ts')) => T): T {
  const markup = load('markup');
  try {
    return work(markup);
  } catch (error) {
    return refuse(messageOf(error));
  }
}

/** Some searches take quadratic time by their nature, as does parsing HTML that is nested very deeply. */
function searched<T>(text: string, work: (markup: typeof import('./markup.ts')) => T): T {
  const seconds = Math.round((limits.markupMs / 1000) * (1 + text.length / 2 ** 20));
  const late = () => refuse(`ran past the limit of ${seconds} seconds for a document of this size`);
  return withMarkup((markup) => withinTime(seconds * 1000, () => work(markup), late));
}

function jsonOf(text: string, otherwise: string): unknown {
  try {
    return parseJson(text);
  } catch {
    return refuse(otherwise);
  }
}

function claimsOf(token: string): unknown {
  const otherwise = 'got text that is not a JSON Web Token';
  const [, payload] = /^[\w-]+\.([\w-]+)={0,2}\.[\w=-]*$/.exec(token) ?? refuse(otherwise);
  const claims = jsonOf(textOfBase64(payload ?? ''), otherwise);
  return isObject(claims) ? claims : refuse(otherwise);
}

/** A path into a value, as one into the subject `{value}`. */
function pathInto(text: string): Path {
  const inner = text.replace(/^\$(?=[.[])/, '').replace(/^-?\d+$/, '[$&]');
  try {
    const path = parsePath(`value${/^[.[]/.test(inner) ? '' : '.'}${inner}`);
    return path.filters || path.filterFields.length > 0 ? refuse('its path cannot hold | or $') : path;
  } catch (error) {
    if (error instanceof BadPath) refuse(`its path is invalid: ${error.reason}`);
    throw error;
  }
}

/** What `get` has found. It is a path's reading, so that the rules for absence and typos hold for it too. */
export class Found {
  constructor(readonly reading: Reading) {}
}

export const documentFilters = {
  css: defineFilter({
    takes: 'text',
    params: ['selector', 'attribute?'],
    searches: true,
    problem: (selector) => problemIn(() => withMarkup(({ checkSelector }) => checkSelector(selector))),
    apply: (text, selector, attribute) => searched(text, ({ selectByCss }) => selectByCss(text, selector, attribute)),
  }),
  xpath: defineFilter({
    takes: 'text',
    params: ['expression'],
    searches: true,
    problem: (expression) => problemIn(() => withMarkup(({ parseXpath }) => parseXpath(expression))),
    apply: (text, expression) => searched(text, ({ selectByXpath }) => selectByXpath(text, expression)),
  }),
  json: defineFilter({ takes: 'text', apply: (text) => jsonOf(text, 'got text that is not JSON') }),
  jwt: defineFilter({ takes: 'text', apply: claimsOf }),
  get: defineFilter({
    takes: 'anything',
    params: ['path'],
    problem: (path) => problemIn(() => pathInto(path)),
    apply: (value, path) => new Found(readPath(pathInto(path), { value })),
  }),
  either: defineFilter({
    takes: 'anything',
    params: ['path', 'path', 'path?', 'path?', 'path?', 'path?'],
    problem: (...paths) =>
      problemIn(
        () => paths.some((path) => pathInto(path).rest.length > 0) && refuse('its paths cannot hold selectors'),
      ),
    apply: (value, ...paths) =>
      paths.map((path) => readPath(pathInto(path), { value }).value).find(isTruthy) ??
      refuse('found nothing truthy at any of its paths'),
  }),
};
