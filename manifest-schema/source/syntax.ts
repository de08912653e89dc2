import { parseAllDocuments } from 'yaml';

export interface SyntaxProblem {
  offset: number;
  message: string;
}

/** Every syntax error in a text that the quick parser refused, one a line, with its likely cause. */
export function explainSyntax(text: string, first: SyntaxProblem): SyntaxProblem[] {
  // This parser takes about a second a megabyte, and much memory.
  const documents = text.length > 2_000_000 ? [] : parseAllDocuments(text, { merge: true, prettyErrors: false });
  const errors = documents.flatMap((document) =>
    document.errors.map(({ pos, code, message }) => ({
      offset: pos[0],
      message: code === 'DUPLICATE_KEY' ? 'duplicated mapping key' : message,
    })),
  );
  let isLost = false;
  const byLine = new Map<number, SyntaxProblem>();
  for (const { offset, message } of errors.length > 0 ? errors : [first]) {
    const start = offset === 0 ? 0 : text.lastIndexOf('\n', offset - 1) + 1;
    if (byLine.has(start)) continue;
    const line = text.slice(start, start + 2000).split('\n', 1)[0] ?? '';
    const cause = likelyCause(line, message, offset - start);
    // Errors after the first are usually knock-on effects, so report only those with a recognised cause.
    if (cause.isCertain || !isLost) byLine.set(start, { offset: start + cause.column, message: cause.message });
    isLost ||= message !== 'duplicated mapping key';
  }
  return [...byLine.values()];
}

function likelyCause(line: string, message: string, column: number) {
  if (message === 'duplicated mapping key') {
    const key = /^["']?([^:"']*)/.exec(line.slice(column))?.[1];
    return { column, isCertain: true, message: `the key "${key}" is repeated; only one of the two could count` };
  }
  // Blank out quoted text, keeping the columns.
  const bare = line.replace(/"(?:[^"\\]|\\.)*"|'[^']*'/g, (quoted) => ' '.repeat(quoted.length));
  const causes: [RegExp, string][] = [
    [/^```/, 'this is a Markdown fence; remove it'],
    [/^\s*\/\//, 'a comment starts with #, and not with //'],
    [/(?<=^\s*|[:-])\u00a0/, 'this is a no-break space, as web pages have; type a plain one'],
    [/(?<=^[ -]*)\t/, 'a tab is used for indentation; YAML allows only spaces'],
    [/(?<=[[{,].*)\$\{/, 'a placeholder inside { } or [ ] must be quoted: "${…}"'],
    [/(?<=\{.*[\w.])\[/, 'a path with [ ] inside { } must be quoted: "body.items[0]"'],
    [/(?<=[[{].*[:,] +)#/, 'an unquoted # starts a comment; quote the value: "#id"'],
    [/(?<=: +)[@`%!]/, 'a value that starts with this character must be quoted'],
  ];
  for (const [pattern, cause] of causes) {
    const found = bare.search(pattern);
    if (found >= 0) return { column: found, isCertain: true, message: cause };
  }
  // The parser quotes pieces of the file, which may be secret.
  const plain = message.replace(/: .*|".*"|(?<=escape sequence| tag) .*/s, '').trim();
  const hint = /Nested mappings|Implicit keys/.test(message)
    ? '; check the indentation, and quote a value that holds ": "'
    : '';
  return { column, isCertain: false, message: `invalid YAML: ${plain}${hint}` };
}
