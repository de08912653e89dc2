/** The quotes inside which a backslash escapes: by default, with ANSI_QUOTES, and with NO_BACKSLASH_ESCAPES. */
export const escapingQuotes = [`'"`, `'`, ''];

export function escapingUnder(sqlMode: string): string {
  if (sqlMode.includes('NO_BACKSLASH_ESCAPES')) return '';
  return sqlMode.includes('ANSI_QUOTES') ? `'` : `'"`;
}

interface Scan {
  /** Words in upper case, and signs. Quoted text is its opening quote; a comment that the server reads is whole. */
  tokens: string[];
  /** False if a quote is left open, which the server takes for a syntax error. */
  isComplete: boolean;
}

/** Splits a statement as the server does. Comments do not nest, and `--` starts one only before a blank. */
export function scan(sql: string, escaping: string): Scan {
  const tokens: string[] = [];
  const token = /(?:#|--(?![!-~\x80-\uffff]))[^\n]*|\/\*.*?(?:\*\/|$)|[\w$\x80-\uffff]+|[^ \t-\r]/gs;
  for (let match = token.exec(sql); match; match = token.exec(sql)) {
    const [text] = match;
    if (/^(#|--|\/\*(?!M?!|\+))/i.test(text)) continue;
    tokens.push(text.toUpperCase());
    // MariaDB's MSSQL mode quotes names in square brackets. In other modes they are a syntax error.
    if (!`'"\`[`.includes(text)) continue;
    const end = closing(sql, token.lastIndex, text === '[' ? ']' : text, escaping.includes(text));
    if (end === undefined) return { tokens, isComplete: false };
    token.lastIndex = end + 1;
  }
  return { tokens, isComplete: true };
}

function closing(sql: string, from: number, quote: string, escapes: boolean): number | undefined {
  for (let at = from; at < sql.length; at++) {
    if (sql[at] === quote && sql[at + 1] !== quote) return at;
    if (sql[at] === quote || (escapes && sql[at] === '\\')) at++;
  }
  return undefined;
}
