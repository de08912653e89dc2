/** One UTF-16 unit as `\uXXXX`, which JSON, YAML, paths and patterns all read. */
export const unicodeEscape = (unit: string) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`;
