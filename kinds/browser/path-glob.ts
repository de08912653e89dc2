/** Globs on URLs: `*` stands for any text within a segment, and `**` for any text at all. */

/** The origin that a glob such as `https://*.example.com/v1/**` starts with. */
const leadingOrigin = /^https?:\/\/[^/?]*/i;

export const namesOrigin = (glob: string) => leadingOrigin.test(glob);

/**
 * Whether a URL's path matches, either whole or without `prefix`, the path of a target's URL.
 * The query counts only if the glob has a `?`, and the origin only if the glob starts with one.
 */
export function matchesPath(glob: string, url: URL, prefix = ''): boolean {
  const origin = leadingOrigin.exec(glob)?.[0] ?? '';
  if (origin && !matches(origin.toLowerCase().replace(/^(http:.*):80$|^(https:.*):443$/, '$1$2'), url.origin))
    return false;
  const [path = '', ...query] = glob.slice(origin.length).split('?');
  // A query has no segments, so one star crosses its slashes.
  if (query.length > 0 && !matchesEncoded(query.join('?').replace(/\*+/g, '**'), url.search.slice(1))) return false;
  const base = prefix.replace(/\/$/, '');
  const paths = [url.pathname];
  if (!origin && `${url.pathname}/`.startsWith(`${base}/`)) paths.push(url.pathname.slice(base.length) || '/');
  return paths.some((candidate) => matchesEncoded(/^(\/|\*\*)/.test(path) ? path : `/${path}`, candidate));
}

/** A glob may spell a character as the URL does, or as a person would. */
function matchesEncoded(glob: string, text: string): boolean {
  try {
    return matches(glob, text) || matches(glob, decodeURI(text));
  } catch {
    return false;
  }
}

/** Tracks every position that the glob so far can end at, so it never backtracks. */
function matches(glob: string, text: string): boolean {
  let reached = new Uint8Array(text.length + 1);
  reached[0] = 1;
  for (const part of glob.match(/\*+|[^*]+/g) ?? []) {
    const next = new Uint8Array(text.length + 1);
    for (let at = 0; at <= text.length; at++) {
      if (!part.startsWith('*')) {
        if (reached[at] && text.startsWith(part, at)) next[at + part.length] = 1;
      } else if (reached[at] || (next[at - 1] && (part !== '*' || text[at - 1] !== '/'))) next[at] = 1;
    }
    reached = next;
  }
  return reached[text.length] === 1;
}
