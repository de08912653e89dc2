import { compiled } from '../runner/values/compiled.ts';

/** Credentials that are recognisable by format. Each pattern's first group is the secret part. */
const formats: [name: string, pattern: string][] = [
  ['a private key', String.raw`-----BEGIN [A-Z ]*PRIVATE KEY(?: BLOCK)?-----([\s\S]*)`],
  ['a GitHub token', String.raw`\b(gh[pousr]_[A-Za-z0-9]{30,}|github_pat_\w{22,})`],
  ['a GitLab token', String.raw`\b(glpat-[\w-]{20,})`],
  ['an AWS access key', String.raw`\b((?:AKIA|ASIA)[A-Z0-9]{16})\b`],
  ['a Slack token', String.raw`\b(xox[abeprs]-\d[A-Za-z0-9-]{9,})`],
  ['a Slack webhook', String.raw`hooks\.slack\.com/services/(T\w+/B\w+/\w{16,})`],
  ['a Stripe key', String.raw`\b([sr]k_(?:live|test)_[A-Za-z0-9]{20,})`],
  ['an API key', String.raw`\b(sk-(?:(?:ant|proj|svcacct)-[\w-]{24,}|[A-Za-z0-9]{32,}))`],
  ['a Google API key', String.raw`\b(AIza[\w-]{35})`],
  ['an npm token', String.raw`\b(npm_[A-Za-z0-9]{36})`],
  ['a JSON Web Token', String.raw`\b(?<!-)(eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]{20,})`],
  ['a password in a URL', String.raw`://[^\s/?#@:"']*:([^\s/?#@"']+)@`],
];

const anyFormat = new RegExp(formats.map(([, pattern]) => pattern).join('|'), 'g');

/** Tests of failed logins need wrong credentials, which are allowed if they say so. */
const obviouslyWrong = /invalid|wrong|bogus|^\$\{[^}]*\}$/i;

export function credentialIn(text: string): string | undefined {
  if (text.length < 12 || text.search(anyFormat) < 0) return undefined;
  for (const [, ...groups] of text.matchAll(anyFormat)) {
    const index = groups.findIndex((group) => group !== undefined);
    if (!obviouslyWrong.test(groups[index] ?? '')) return formats[index]?.[0];
  }
  return undefined;
}

export function maskCredentials(line: string): string {
  return line.replace(anyFormat, (whole, ...groups) => {
    const secret = groups.find((group) => typeof group === 'string') as string;
    return obviouslyWrong.test(secret) ? whole : whole.replaceAll(secret, '*'.repeat(secret.length));
  });
}

/** The value of an Authorization header without the word before it, such as `Bearer`. */
export const withoutAuthScheme = (value: string) => value.replace(/^(Bearer|Basic|Token|ApiKey) +/i, '');

/** Whether a text has a long run of letters and digits, as a random key does and a setting does not. */
export const looksRandom = (text: string) =>
  (text.match(/[A-Za-z\d]{16,}/g) ?? []).some((run) => /\d/.test(run) && /[A-Za-z]/.test(run));

/**
 * Further formats that are redacted from results but do not make a manifest invalid: truncated or escaped tokens, and
 * formats that are less certain.
 */
const likelyFormats = [
  String.raw`-----BEGIN [A-Z ]{0,40}PRIVATE KEY(?: BLOCK)?-----([\s\S]*?)(?=-----END|$)`,
  String.raw`\b((?:gh[pousr]_|github_pat_|glpat-|xox[abeprs]-|xapp-|[sr]k_(?:live|test)_|whsec_|hvs\.|ya29\.|pypi-Ag)[\w-]{8,})`,
  String.raw`\b(hf_[A-Za-z]{30,}|SG\.[\w-]{20,24}\.[\w-]{20,})`,
  String.raw`\b(?<!-)(eyJ[\w-]{8,}\.[\w-]*(?:\.[\w-]+){0,3})`,
  String.raw`\bBearer(?: |%20)((?=[\w.~+/-]{0,40}\d)[\w.~+/-]{12,}=*)`,
  String.raw`:\\{0,8}/\\{0,8}/[^\s/?#@:"']*:((?!\$\{)[^\s/?#"<>]+)@`,
  String.raw`%3A%2F%2F[\w.-]*%3A([^\s&"'<>]{1,200}?)%40`,
];

/** A percent-escape counts as a word boundary, as in `%20ghp_…`. */
const wordStart = String.raw`(?:\b|_|%[\dA-Fa-f]{2}|\\[nrt]|\\u[\dA-Fa-f]{4})`;
let searches: RegExp[] | undefined;
/** Every format has one of these. Most words and sentences have none, and need no search to be compiled or run. */
const inEveryFormat = /[\w.~+/%-]{12}|@|-----BEGIN/;

/** Where a text holds something that has the form of a credential, and starts before `until`. */
export function credentialSpans(text: string, until = text.length): [start: number, end: number][] {
  const spans: [number, number][] = [];
  if (text.length < 12 || !inEveryFormat.test(text)) return spans;
  searches ??= compileSearches();
  for (const search of searches) {
    search.lastIndex = 0;
    for (let match = search.exec(text); match && match.index < until; match = search.exec(text))
      spans.push(match.indices?.slice(1).find(Boolean) ?? [0, 0]);
  }
  return spans;
}

/** Patterns that start at a word boundary share one boundary test, which is most of their cost. */
function compileSearches(): RegExp[] {
  const all = [...likelyFormats, ...formats.map(([, pattern]) => pattern)];
  const words = all.flatMap((pattern) => (pattern.startsWith('\\b') ? pattern.slice(2) : []));
  const others = all.filter((pattern) => !pattern.startsWith('\\b'));
  return [`${wordStart}(?:${words.join('|')})`, others.join('|')].map((source) => compiled(source, 'dg'));
}
