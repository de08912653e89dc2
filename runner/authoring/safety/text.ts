/** Turns text from a document, a page or a command line into the parts of a test. */

import { unescape as percentDecode } from 'node:querystring';
import { escapePlaceholders } from '../../../manifest-schema/placeholders.ts';

/** The value with every `${` escaped, so that foreign text cannot read a secret. */
export const literal = escapePlaceholders;

/** Text as a part of a key. */
export const slug = (text: string) =>
  percentDecode(text)
    .replace(/[^\p{L}\p{N}._]+/gu, '-')
    .slice(0, 100)
    .toWellFormed()
    .replace(/^[-.]+|[-.\ufffd]+$/g, '');

/** The first sentence or line of a description. */
export function headline(text: unknown): string | undefined {
  if (typeof text !== 'string') return undefined;
  const [first = ''] = text.trim().split(/\.\s|\.$|\n/, 1);
  return (first.length > 120 ? `${first.slice(0, 119).toWellFormed()}…` : first.trim()) || undefined;
}

/** `${api.X_API_KEY}` for the field `x-api-key`. */
export const placeholderFor = (target: string, field: string) =>
  `\${${target}.${
    field
      .replace(/([a-z])([A-Z])/g, '$1_$2')
      .replace(/\W+/g, '_')
      .replace(/(?<=.)_$/, '')
      .toUpperCase() || 'SECRET'
  }}`;

/** `/issues/7?page=2` and `/issues/8?page=3` have one shape. */
export const shapeOfPath = (path: string) => path.replace(/[^/?&=#]*\d[^/?&=#]*/g, '*').replace(/=[^&#]*/g, '=*');

export const escapeRegex = (text: string) => text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');
