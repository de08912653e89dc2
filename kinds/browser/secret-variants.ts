/** Finds secrets that a page renders differently: with other whitespace, or with zero-width characters inserted. */
import { replaceSpans, type Secrets, type Span } from '../../environments/secrets.ts';

/** The positions of secrets in a text, searched both as written and with whitespace normalised. */
export function secretSpans(text: string, secrets: Secrets): Span[] {
  // These are made here because Unicode classes would slow every start.
  // Editors replace repeated spaces with no-break spaces, or draw them as dots.
  const blanks = /(?:[\s\u0085\u00b7\u2423\u2800\p{Default_Ignorable_Code_Point}]|&nbsp;)+/gu;
  const zeroWidth = /^\p{Default_Ignorable_Code_Point}+$/u;
  /** Maps offsets back: from each offset of the normalised text on, how many characters have been removed. */
  const losses: [from: number, lost: number][] = [];
  let lost = 0;
  const plain = text.replace(blanks, (blank, at: number) => {
    if (blank === ' ') return blank;
    const reading = zeroWidth.test(blank) ? '' : ' ';
    lost += blank.length - reading.length;
    losses.push([at + blank.length - lost, lost]);
    return reading;
  });
  const written = (at: number) => at + (losses.findLast(([from]) => from <= at)?.[1] ?? 0);
  const read = plain === text ? [] : secrets.spans(plain);
  return [...secrets.spans(text), ...read.map(([start, end]): Span => [written(start), written(end - 1) + 1])];
}

export function addSecretVariant(variant: string, secrets: Secrets): void {
  if (!secrets.occursIn(variant)) secrets.add(variant);
}

/** Adds each variant spelling of a secret in a page's data to the secrets, so that redaction finds it. */
export function registerSecretVariants(value: unknown, secrets: Secrets): void {
  if (secrets.size === 0) return;
  if (typeof value === 'string') {
    for (const [start, end] of secretSpans(value, secrets)) addSecretVariant(value.slice(start, end), secrets);
  } else if (typeof value === 'object' && value !== null) {
    for (const inner of Object.values(value)) registerSecretVariants(inner, secrets);
  }
}

/** A shorter start tells little of a secret, and is too often a word of its own. */
const LEAST_START = 4;

/** What a field holds of each secret in a text while it is being typed. A page may send or log every one. */
export function startsOfSecrets(text: string, secrets: Secrets): string[] {
  const starts: string[] = [];
  replaceSpans(text, secrets.spans(text), text.length, (secret) => {
    const keys = [...secret];
    for (let typed = Math.min(LEAST_START, Math.ceil(keys.length / 2)); typed < keys.length; typed++)
      starts.push(keys.slice(0, typed).join(''));
    return secret;
  });
  return starts;
}
