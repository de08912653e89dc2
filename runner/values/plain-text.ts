import { unicodeEscape } from './escape.ts';

const names: Record<string, string> = { '\n': '\\n', '\r': '\\r', '\t': '\\t' };

/** Text on one line, with control characters and direction overrides spelled out, so that it cannot steer a terminal. */
export const visible = (text: string) =>
  text.replace(/[\p{Cc}\u2028\u2029\u202a-\u202e\u2066-\u2069]/gu, (sign) => names[sign] ?? unicodeEscape(sign));

export const plural = (count: number, noun: string) => `${count} ${noun}${count === 1 ? '' : 's'}`;
