import colors from 'picocolors';
import type { SourcePlace, Verdict } from '../../../manifest-schema/types.ts';
import { visible } from '../../values/plain-text.ts';

export type Style = ReturnType<typeof colors.createColors>;
export const styleOf = (color: boolean): Style => colors.createColors(color);

/** Escapes users' text for a terminal or a CI log, which reads a leading `::name::` or any `##[name]` as a command. */
export const inert = (text: string) =>
  visible(text)
    .replace(/^(\s*:):/, '$1\\:')
    .replace(/##(?=\w*\[)/g, '#\\#');

export function verdictSymbol(verdict: Verdict, style: Style): string {
  if (verdict === 'passed') return style.green('✓');
  return verdict === 'skipped' ? style.yellow('○') : style.red('✗');
}

export const placeText = ({ file, line, column }: Partial<SourcePlace>) =>
  inert(line ? `${file}:${line}:${column}` : (file ?? ''));

/** A quoted line with carets under the word at the column. */
export function codeFrame({ line, column = 1, text }: Partial<SourcePlace>, style: Style): string[] {
  if (!text?.trim()) return [];
  // A long line is shown around the column, so that the carets stay under it on a narrow terminal.
  const indent = Math.min(text.search(/[^ ]/), column - 1);
  const start = text.length - indent > 110 && column - indent > 60 ? column - 40 : indent;
  const lead = start > indent ? '…' : '';
  const shown = lead + inert(text.slice(start, start + 110)) + (text.length > start + 110 ? '…' : '');
  const before = lead + inert(text.slice(start, column - 1));
  const word = /^("[^"]*"|'[^']*'|[^\s,}]+?(?=:\s|:$|[\s,}]|$))/.exec(text.slice(column - 1))?.[0] ?? ' ';
  const gutter = (label: string) => style.dim(`  ${label.padStart(String(line).length)} │ `);
  return [
    gutter(String(line)) + shown,
    gutter('') + ' '.repeat(before.length) + style.red('^'.repeat(Math.min(60, visible(word).length))),
  ];
}
