import { stringifyJson } from '../../values/json.ts';
import { visible } from '../../values/plain-text.ts';
import { knownRevision, shortRevision } from '../../values/revision.ts';

/** Text that keeps its lines and indentation, with every other control character spelled out. */
export const visibleLines = (text: string) => text.replaceAll('\t', '  ').split(/\r?\n/).map(visible).join('\n');

export const jsonText = (value: unknown) => visibleLines(stringifyJson(value, 2));

/** In UTC, so that static pages are the same wherever they are rendered. */
export const utcText = (time: string) => `${new Date(time).toISOString().slice(0, 19).replace('T', ' ')} UTC`;

export const countText = (count: number) => String(count).replace(/\B(?=(\d{3})+$)/g, ',');

export function revisionText(revision?: string | null): string | undefined {
  const known = knownRevision(revision);
  return known && visible(shortRevision(known));
}
