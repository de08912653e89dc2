import type { stateWord } from '../health/summary.ts';
import { escapeMarkup } from '../reports/markup.ts';
import { visible } from '../values/plain-text.ts';
import { shortened } from '../values/shorten.ts';

const colours = { green: '#1a7f37', red: '#cf222e', crashed: '#8250df', stale: '#9a6700', none: '#6e7781' };
const widthOf = (text: string) => 7 * text.length + 12;

export function badge(name: string, word: ReturnType<typeof stateWord>): string {
  const shown = visible(shortened(name, 40));
  const label = escapeMarkup(shown);
  const [left, right] = [widthOf(shown), widthOf(word)];
  return `<svg xmlns="http://www.w3.org/2000/svg" width="${left + right}" height="20" role="img" aria-label="${label}: ${word}">
<clipPath id="shape"><rect width="${left + right}" height="20" rx="3"/></clipPath>
<g clip-path="url(#shape)"><rect width="${left}" height="20" fill="#444"/><rect x="${left}" width="${right}" height="20" fill="${colours[word]}"/></g>
<g fill="#fff" font-family="Verdana,DejaVu Sans,sans-serif" font-size="11" text-anchor="middle"><text x="${left / 2}" y="14">${label}</text><text x="${left + right / 2}" y="14">${word}</text></g>
</svg>`;
}
