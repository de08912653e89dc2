/** Foresees what the guard and the server would refuse. It protects nothing, so in doubt it lets a statement pass. */

import { guardError } from '../guard-error.ts';
import { escapeError, guardAgainst, guardAgainstEscape } from './guard.ts';

/** A statement's words in upper case and its signs, a blank between each. Whatever is quoted is a `?`. */
function outline(sql: string): string {
  const tokens: string[] = [];
  const token =
    /--.*|\/\*|E'(?:[^'\\]|\\[\s\S]|'')*'?|'[^']*'?|"[^"]*"?|\$(?!\d)[\w\x80-\uffff]*\$|[\w$\x80-\uffff]+|\S/gi;
  for (let match = token.exec(sql); match; match = token.exec(sql)) {
    const [text] = match;
    const isDollarQuote = /^\$.*\$$/.test(text);
    if (text === '/*') token.lastIndex = endOfComment(sql, token.lastIndex);
    else if (!text.startsWith('--')) tokens.push(isDollarQuote || /['"]/.test(text) ? '?' : text.toUpperCase());
    if (!isDollarQuote) continue;
    const end = sql.indexOf(text, token.lastIndex);
    token.lastIndex = end < 0 ? sql.length : end + text.length;
  }
  return tokens.join(' ');
}

function endOfComment(sql: string, from: number): number {
  const mark = /\/\*|\*\//g;
  mark.lastIndex = from;
  for (let depth = 1, match = mark.exec(sql); match; match = mark.exec(sql)) {
    depth += match[0] === '/*' ? 1 : -1;
    if (depth === 0) return mark.lastIndex;
  }
  return sql.length;
}

/** The body of a function or a rule may hold semicolons. */
const severalStatements = (words: string) =>
  /; [^;]/.test(words) && !words.startsWith('CREATE ') ? 'the query holds several statements' : undefined;

/** Most of these words may also name a column, so each is looked for with its neighbours. */
const writes = [
  /(?<=[()] )(INSERT|MERGE)(?= INTO )/,
  /(?<=[()] )UPDATE(?= (\S+ ){1,6}SET )/,
  /(?<=(AS|MATERIALIZED) \( )DELETE(?= FROM )/,
  /(?<!AS |\. )(?<= )INTO(?= )/,
  /(?<= )FOR (NO KEY UPDATE|UPDATE|KEY SHARE|SHARE)(?!\S| \))/,
];

function writing(words: string): string | undefined {
  // Whether it runs its statement depends on its options.
  if (words.startsWith('EXPLAIN ')) return undefined;
  const write = writes.map((pattern) => pattern.exec(words)?.[0]).find(Boolean);
  // After a bracket in a SELECT, it would be a column's name.
  const deletes = /^WITH .*\) DELETE FROM /.test(words) && !words.includes(') SELECT ');
  return write || deletes ? `${write ?? 'DELETE'} is for writing` : undefined;
}

export function refusalOf(sql: string, mayWrite: boolean): Error | undefined {
  const words = outline(sql);
  const objection = mayWrite
    ? (guardAgainstEscape(sql) ?? severalStatements(words))
    : (guardAgainst(sql) ?? severalStatements(words) ?? writing(words));
  return objection ? (mayWrite ? escapeError : guardError)(objection) : undefined;
}
