import { readPlaceholder } from './placeholders.ts';

const quotedName = /"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'/sy;

/** Where a path, which may hold placeholders, ends: at the first `stop` outside its brackets. Throws `BadPlaceholder`. */
export function endOfPath(text: string, stop = /\|/): number {
  let depth = 0;
  let at = 0;
  while (at < text.length && (depth > 0 || !stop.test(text.charAt(at)))) {
    const sign = text[at];
    quotedName.lastIndex = at;
    if (sign === '$' && text[at + 1] === '{' && text[at - 1] !== '$') at = readPlaceholder(text, at).end;
    else if (depth > 0 && quotedName.test(text)) at = quotedName.lastIndex;
    else {
      depth += Number(sign === '[') - Number(sign === ']');
      at++;
    }
  }
  return at;
}
