/** Secrets that follow their names: in JSON at any depth of escaping, YAML, ini files, headers, URLs, forms and logs. */
import { isSensitiveField, isSensitiveName, isSensitiveParameter } from '../secret-names.ts';
import { cookieValues, isCookieName } from './cookies.ts';
import { closingOf, type Found, matchAt, nextOf, quotePattern } from './reading.ts';

const signs = /=>|:=|[:=]+|%3[AD]|\}/gi;
const nameBefore = new RegExp(
  String.raw`(?<=([A-Za-z]{1,12} )?([\\%]?)((?:%5[BD]|[\w.[\]-]){1,80})(${quotePattern}\]?)?([ \t]{0,40}))`,
  'iy',
);
const lineBefore = /(?<=(?:^|\n|(\\n))([ \t]{0,80}(?:[-<>] |export )?))/y;
const parameterBefore = /(?<=[?&#]|&amp;|\\u0026|%3F|%26)/iy;
const valueStart = new RegExp(String.raw`([ \t]*|\s+(?=["[{]))(?:(${quotePattern})|([[{])|(?=\S))`, 'y');
/** Detects that a quote closes the string around the name, as in `"Password: ", "next"`, and opens no value. */
const afterClosing = /,\s*\\*["'{[]|[}\]]+(?:[,\s]|$)|\/?>|$/y;
const nothing =
  /(?:true|false|null|nil|none|undefined)(?![^\s,;&}\])<"'\\])|\[redacted\]|\$\{[\w-]+\.|\[\s*\]|\{\s*\}|<[a-z/]/iy;
const scheme = /(?:Bearer|Basic|Token|ApiKey|Negotiate)(?: |%20|\+)/iy;
/** A sentence that goes on after a colon, as in `invalid token: it has expired`. */
const prose = /[A-Za-z](?:[a-z]{0,6}|[a-z]{1,12}(?:ed|ure|ing|ion)) [A-Za-z"]/y;
const port = /\d{2,5}(?!\w)/y;
const quotesAndBrackets = new RegExp(String.raw`${quotePattern}|[[\]{}]`, 'g');

/** Where a value without quotes ends. */
const ends = {
  json: /[^\w.+-]/g,
  parameter: /[&#\s"'<>\\]/g,
  encoded: /[&\s"'<>\\]|%2[6C]|%7D/gi,
  word: /[\s"'<>\\]|[,;)}\]](?:\s|$)|[&;,][\w.%[\]-]{1,80}[=:]/g,
  line: /[\r\n]|<\/|<br/g,
  setting: /[\r\n]|<\/|<br|[&;\s][\w.%[\]-]{1,80}=[^=\s]/g,
  escapedLine: /[\r\n]|\\+[rn]|(?<!\\)"|<\//g,
};

interface Pair {
  name: string;
  /** The word before the name, as in `API key`. */
  lead: string;
  start: number;
  isQuoted: boolean;
  sign: string;
  /** The offset just after the separator. */
  after: number;
}

/** Adds the secrets whose names start before `until`. */
export function findPairs(text: string, until: number, found: Found[]): void {
  let parent = '';
  // As in {"name": "password", "value": "…"}.
  let label = '';
  for (let from = 0, sign = matchAt(signs, text, 0); sign && sign.index < until; sign = matchAt(signs, text, from)) {
    from = sign.index + sign[0].length;
    if (sign[0] === '}') parent = label = '';
    const pair = pairAt(text, sign);
    if (!pair) continue;
    const { name, lead } = pair;
    if (sign[0] === ':' && /^(name|key)$/i.test(name)) label = matchAt(labelAfter, text, from)?.[1] ?? '';
    const meant = /^value$/i.test(name) && label ? label : isTwoWords(lead, name) ? lead + name : name;
    if (isSensitiveField(meant, parent) || isSensitiveName(name, 'query')) {
      const [start, end] = secretValue({ ...pair, name: meant }, parent, text) ?? [from, from];
      const parts = isCookieName(meant) ? cookiesIn(text.slice(start, end)) : [[0, end - start]];
      for (const [head = 0, tail = 0] of parts) if (head < tail) found.push([start + head, start + tail, meant]);
      from = end;
    }
    if (matchAt(objectAfter, text, from)) parent = name;
    if (meant === label) label = '';
  }
}

const labelAfter = new RegExp(String.raw`\s{0,8}${quotePattern}?([\w.-]{1,80})`, 'y');
const objectAfter = /\s{0,8}\{/y;
const isTwoWords = (lead: string, name: string) =>
  lead !== '' && /^(key|id|code)$/i.test(name) && isSensitiveName(lead + name, 'group');

function pairAt(text: string, { 0: sign, index }: RegExpExecArray): Pair | undefined {
  const match = /^(\}|[:=]{2,})$/.test(sign) && sign !== ':=' ? null : matchAt(nameBefore, text, index);
  if (!match) return undefined;
  const [, lead = '', escaped, run = '', closing = '', gap = ''] = match;
  // The n of a \n, or the 26 of a %26, is no part of the name.
  const name = run.slice(escaped === '%' ? 2 : escaped ? (/^(u[\da-f]{4}|[nrt])/i.exec(run)?.[0].length ?? 0) : 0);
  const start = index - gap.length - closing.length - name.length;
  // A host and its port, or a scheme.
  if (sign === ':' && !closing && (/[/@]/.test(text.charAt(start - 1)) || text.startsWith('//', index + 1)))
    return undefined;
  return {
    name: name.replace(/%5[BD]/gi, '.'),
    lead,
    start,
    isQuoted: closing !== '',
    sign,
    after: index + sign.length,
  };
}

function secretValue(pair: Pair, parent: string, text: string): Found | undefined {
  const { name, start, after, sign, isQuoted } = pair;
  if (!isQuoted && /^(=|%3D)$/i.test(sign) && matchAt(parameterBefore, text, start)) {
    const end = nextOf(sign === '=' ? ends.parameter : ends.encoded, text, after);
    const isSecret = !matchAt(nothing, text, after) && isSensitiveParameter(name, text.slice(after, end));
    // If it is not secret, keep scanning inside it: the value may be a URL with its own parameters.
    return isSecret ? [after, end] : undefined;
  }
  if (!isSensitiveField(name, parent)) return undefined;
  const line = isQuoted ? null : matchAt(lineBefore, text, start - (name.includes(' ') ? pair.lead.length : 0));
  if (line && sign === ':') {
    const block = blockOf(text, after, line[2]?.length ?? 0, isSensitiveName(name, 'group'));
    if (block) return block;
  }
  const [, gap, opening, bracket] = matchAt(valueStart, text, after) ?? [];
  // In a shell's or a form's `a= b=1`, a is empty.
  if (gap === undefined || (gap && sign === '=' && !/\s/.test(text.charAt(after - 2)) && !opening)) return undefined;
  const at = after + gap.length;
  if (opening) {
    const inside = at + opening.length;
    return !isQuoted && matchAt(afterClosing, text, inside) ? undefined : [inside, closingOf(opening, text, inside)];
  }
  if (matchAt(nothing, text, at) || text[at] === '&') return undefined;
  if (bracket && !(line && sign === '=')) {
    const isWhole = isSensitiveName(name, 'group') || (bracket === '[' && !matchAt(objectAfter, text, at + 1));
    return isWhole ? [at, bracketEnd(text, at)] : undefined;
  }
  const mayBeHost = sign === ':' && !gap && !isQuoted && (/[.-]/.test(name) || !isSensitiveName(name, 'number'));
  if (mayBeHost && matchAt(port, text, at)) return undefined;
  const from = at + (matchAt(scheme, text, at)?.[0].length ?? 0);
  const isHeader = isCookieName(name) && sign === ':' && gap !== '';
  if (!line && !isQuoted && !isHeader && sign === ':' && from === at && matchAt(prose, text, at)) return undefined;
  const restOfLine = line && !line[1] ? (sign === '=' && !gap ? ends.setting : ends.line) : ends.escapedLine;
  const ending = isQuoted ? ends.json : sign[0] === '%' ? ends.encoded : line || isHeader ? restOfLine : ends.word;
  const end = nextOf(ending, text, from);
  const isNumber = end - from < 40 && /^-?\d[\d.]*$/.test(text.slice(from, end));
  // A short number is more likely a count than a numeric password.
  return isNumber && !isSensitiveField(name, parent, 'number') && (isQuoted || end - from < 4)
    ? undefined
    : [from, end];
}

const blockStart = /[ \t]*([|>][+-]?)?[ \t]*(?:\r|\\+r)?(\n|\\+n)(?=[ \t-])/y;
const indentation = /[ \t]*-?/y;

/** The lines of YAML beneath a name: those of a long text, or of a map or list that is secret as a whole. */
function blockOf(text: string, after: number, indent: number, isGroup: boolean): Found | undefined {
  const [head, isText, lineEnd = ''] = matchAt(blockStart, text, after) ?? [];
  if (!head || !(isText || isGroup)) return undefined;
  const start = after + head.length;
  let end = start;
  for (let at = start; at < text.length; ) {
    const stop = text.indexOf(lineEnd, at);
    const line = text.slice(at, stop < 0 ? text.length : stop);
    if (line.trim() !== '') {
      if ((matchAt(indentation, line, 0)?.[0].length ?? 0) <= indent) break;
      end = at + line.trimEnd().length;
    }
    at += line.length + lineEnd.length;
  }
  return [end - text.slice(start, end).trimStart().length, end];
}

function bracketEnd(text: string, start: number): number {
  for (let depth = 0, at = start; ; ) {
    const { 0: token, index = text.length } = matchAt(quotesAndBrackets, text, at) ?? {};
    if (token === undefined) return text.length;
    at = index + token.length;
    if (token === '[' || token === '{') depth++;
    else if (token !== ']' && token !== '}') at = closingOf(token, text, at) + token.length;
    else if (--depth === 0) return at;
  }
}

/** The values in one cookie header, or in a JSON list of them. */
function cookiesIn(value: string): Found[] {
  if (!/^\[\s*"[^\\]*\]$/.test(value)) return /^[[{]/.test(value) ? [[0, value.length]] : cookieValues(value);
  return [...value.matchAll(/"([^"]*)"/g)].flatMap(({ 1: header = '', index }) =>
    cookieValues(header).map(([start, end]): Found => [index + 1 + start, index + 1 + end]),
  );
}
