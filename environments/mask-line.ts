import { isSensitiveName } from '../manifest-schema/credentials.ts';

const harmlessKeys =
  /^(name|labels|type|protocol|module|envFile|view|model|action|healthCheck|every|after[A-Z]\w+|version)$/;
const harmlessValues =
  /^(-+|[|>][+-]?|true|false|\d{1,3}|https?|postgres|endpoints|agent|(\w+ )?\$\{[\w.-]+\}?|(\w+:\/\/)?(localhost|[a-z\d-]+(\.[a-z\d-]+){2,}|[a-z\d.-]+(?=:\d))(:\d+)?(\/[\w-]{0,8}){0,2})$/;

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
    const harmless = mayBeSecret
      ? /^(\w+ )?\$\{[\w.-]+\}?$/.test(value)
      : harmlessKeys.test(key) || harmlessValues.test(value);
    return harmless ? token : '*'.repeat(token.length);
  });
}
