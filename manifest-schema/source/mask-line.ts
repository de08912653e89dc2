import { isSensitiveName } from '../secret-names.ts';

const wordKeys = /^(labels|type|protocol|action|version)$/;
const harmlessValues = [
  /^(-+|[|>][+-]?|true|false|\d{1,3}(ms|s|m|h)?|https?|postgres|mysql|endpoints|agent)$/,
  /^[\w./ -]{1,60}\.(m?js|cjs|env|pem|crt|key)$/,
  /^(\w+:\/\/)?(localhost|[a-z\d-]+(\.[a-z\d-]+){2,}|[a-z\d.-]+(?=:\d))(:\d+)?(\/[\w-]{0,8}){0,2}$/,
];
const placeholder = /^(\w+ )?\$\{[\w.-]+\}?$/;

/**
 * A line of an environment description, fit to quote in a message. The file may be too broken to say which of its
 * values are secret, so every value is starred out unless it is plainly harmless.
 */
export function maskLine(line: string): string {
  let key = '';
  const tokens =
    /((?:^|(?<=[{,]|^\s*-))\s*["']?[\w$-]+["']?\s*:(?=[\s"'{[]|$))|"(?:[^"\\]|\\.)*"?|'[^']*'?|(?:\$\{[^}]*\}?|[^\s{}[\],])+/g;
  return line.replace(tokens, (token, label?: string) => {
    if (label) {
      key = label.replace(/[\s"':]/g, '');
      return token;
    }
    const value = token.replace(/^["']|["']$/g, '');
    const mayBeSecret = isSensitiveName(key) || /^[A-Z\d_]+$/.test(key);
    const isPlain =
      harmlessValues.some((form) => form.test(value)) || (wordKeys.test(key) && /^[A-Za-z][a-z-]{0,11}$/.test(value));
    const harmless = placeholder.test(value) || (isPlain && !mayBeSecret);
    return harmless ? token : '*'.repeat(token.length);
  });
}
