import { credentialSpans } from '../credentials.ts';
import { isSensitiveName } from '../secret-names.ts';
import { findInMarkup } from './markup.ts';
import { findPairs } from './pairs.ts';
import { type Found, matchAt, nextOf } from './reading.ts';

/** Patterns for a multipart part's headers (possibly quoted in JSON) and for a command-line flag. */
const lineEnd = String.raw`(?:\r?\n|(?:\\{1,4}r)?\\{1,4}n)`;
const parts = new RegExp(
  String.raw`form-data; ?name=\\{0,7}"?([^"\\;\r\n]{1,80})[^\r\n]{0,200}?(?:${lineEnd}[\w-]{1,40}:[^\r\n\\]{0,200}){0,4}${lineEnd}${lineEnd}`,
  'gi',
);
const partEnd = new RegExp(`${lineEnd}--`, 'g');
const flags = /--(?<![\w-]--)([a-z][\w-]{1,40}) (?:"([^"\n]{1,500})"|'([^'\n]{1,500})'|([^\s"'<[\\-][^\s"'\\]*))/dg;

/**
 * The positions of secrets recognised by format or by name, unsorted and possibly overlapping. With `until`, only those
 * that start before that offset are sure to be found.
 */
export function secretsIn(text: string, until = text.length): Found[] {
  const found: Found[] = credentialSpans(text, until);
  if (!/[:=<%&\\]|--/.test(text)) return found;
  findPairs(text, until, found);
  findInMarkup(text, until, found);
  for (let at = 0, part = matchAt(parts, text, 0); part && part.index < until; part = matchAt(parts, text, at)) {
    const start = part.index + part[0].length;
    at = isSensitiveName(part[1] ?? '') ? nextOf(partEnd, text, start) : start;
    if (at > start) found.push([start, at, part[1]]);
  }
  for (let flag = matchAt(flags, text, 0); flag && flag.index < until; flag = flags.exec(text)) {
    const [start, end] = flag.indices?.slice(2).find(Boolean) ?? [0, 0];
    // Skip a short plain word, which is more likely a sentence about the flag than its value.
    if (isSensitiveName(flag[1] ?? '') && !/^[a-z]{1,7}$/.test(text.slice(start, end)))
      found.push([start, end, flag[1]]);
  }
  return found;
}
