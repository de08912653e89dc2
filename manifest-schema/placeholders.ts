/** `${scope.key}`, or in an environment description `${env.NAME:-fallback}`. */
export interface Placeholder {
  scope: string;
  key: string;
  fallback?: string;
}

export class BadPlaceholder extends Error {}

export const hasPlaceholder = (text: string) => text.includes('${');

/** Many tests share a text such as `Bearer ${api.TOKEN}`. */
const parsed = new Map<string, readonly (string | Placeholder)[]>();

/** A text as its literal pieces and placeholders. Throws `BadPlaceholder`, whose message quotes none of the text. */
export function parseTemplate(text: string): readonly (string | Placeholder)[] {
  let parts = parsed.get(text);
  if (!parts) {
    if (parsed.size > 1000) parsed.clear();
    parts = split(text);
    parsed.set(text, parts);
  }
  return parts;
}

function split(text: string): (string | Placeholder)[] {
  const parts: (string | Placeholder)[] = [];
  let from = 0;
  for (let open = text.indexOf('${'); open >= 0; open = text.indexOf('${', from)) {
    if (open > from && text[open - 1] === '$') {
      parts.push(`${text.slice(from, open)}{`);
      from = open + 2;
      continue;
    }
    const close = text.indexOf('}', open);
    if (close < 0) throw new BadPlaceholder('a placeholder has no closing }; write $${ for a literal ${');
    const [, scope, key, fallback] = /^([\w-]+)\.([\w.-]+)(?::-(.*))?$/s.exec(text.slice(open + 2, close)) ?? [];
    if (!scope || !key || (fallback !== undefined && (scope !== 'env' || hasPlaceholder(fallback)))) {
      throw new BadPlaceholder(
        'a placeholder is ${TARGET.KEY}, ${captured.NAME}, ${run.id} or, in an environment, ${env.NAME}; write $${ for a literal ${',
      );
    }
    if (open > from) parts.push(text.slice(from, open));
    parts.push({ scope, key, fallback });
    from = close + 1;
  }
  if (from < text.length) parts.push(text.slice(from));
  return parts;
}

export const placeholdersIn = (text: string) =>
  hasPlaceholder(text) ? parseTemplate(text).filter((part) => typeof part !== 'string') : [];

export const placeholderText = ({ scope, key }: Placeholder) => `\${${scope}.${key}}`;
