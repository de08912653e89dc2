import type { Tone } from '../../reports/headline.ts';

const looks: Record<Tone, [fill: string, path: string]> = {
  green: ['#0e7443', 'M4.5 8.5 7 11l4.5-5.5'],
  red: ['#b3202b', 'm5 5 6 6m0-6-6 6'],
  amber: ['#b87400', 'M8 4v5m0 3h0'],
  grey: ['#636c7c', 'M5 8h6'],
};

export const iconSvg = (tone: Tone) =>
  `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 16 16"><circle cx="8" cy="8" r="8" fill="${looks[tone][0]}"/><path d="${looks[tone][1]}" fill="none" stroke="#fff" stroke-width="2" stroke-linecap="round"/></svg>`;
