import { memoized } from '../runner/values/memoized.ts';

/** `${scope.key}`, or in an environment description `${env.NAME:-fallback}`. */
export interface Placeholder {
  scope: string;
  key: string;
  fallback?: string;
}

export class BadPlaceholder extends Error {}

export const hasPlaceholder = (text: string) => text.includes('${');

/**
 * A text as its literal pieces and placeholders. Throws `BadPlaceholder`, whose message quotes none of the text.
 * Many tests share a text such as `Bearer ${api.TOKEN}`.
 */
export const parseTemplate = memoized(split, 1000);

function split(text: string): readonly (string | Placeholder)[] {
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
