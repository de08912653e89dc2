/** Secrets that a page writes in its own way: with other spaces than they have, or with characters that take no room. */
import type { Secrets, Span } from '../../environments/secrets.ts';

/** Editors keep spaces apart as no-break ones, or draw them as dots. */
const blanks = /(?:[\s\u0085\u00b7\u2423\u2800\p{Default_Ignorable_Code_Point}]|&nbsp;)+/gu;
const takesNoRoom = /^\p{Default_Ignorable_Code_Point}+$/u;

/** Where secrets stand in a text, as it is written or as it reads. */
export function secretSpans(text: string, secrets: Secrets): Span[] {
  /** From each place in the plain text on, how many characters it has lost. */
  const losses: [from: number, lost: number][] = [];
  let lost = 0;
  const plain = text.replace(blanks, (blank, at: number) => {
    if (blank === ' ') return blank;
    const reading = takesNoRoom.test(blank) ? '' : ' ';
    lost += blank.length - reading.length;
    losses.push([at + blank.length - lost, lost]);
    return reading;
  });
  const written = (at: number) => at + (losses.findLast(([from]) => from <= at)?.[1] ?? 0);
  const read = plain === text ? [] : secrets.spans(plain);
  return [...secrets.spans(text), ...read.map(([start, end]): Span => [written(start), written(end - 1) + 1])];
}

export function addDisguise(disguise: string, secrets: Secrets): void {
  if (!secrets.occursIn(disguise)) secrets.add(disguise);
}

/** Makes each disguise in what came from a page a secret too, so that redaction knows it. */
export function learnDisguises(value: unknown, secrets: Secrets): void {
  if (secrets.size === 0) return;
  if (typeof value === 'string') {
    for (const [start, end] of secretSpans(value, secrets)) addDisguise(value.slice(start, end), secrets);
  } else if (typeof value === 'object' && value !== null) {
    for (const inner of Object.values(value)) learnDisguises(inner, secrets);
  }
}
