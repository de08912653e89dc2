import { variables } from '../add/request.ts';
import { expression, reference, referenceOf, spelledOut } from '../convert/suite.ts';

/** A text that holds references, through filters. */
export function through(text: string, filters: string): string {
  const [whole, hex = ''] = [...text.matchAll(variables)][0] ?? [];
  if (whole !== text) return spelledOut(text, filters);
  const found = referenceOf(hex);
  if ('expression' in found) return expression(`${found.expression} | ${filters}`);
  const both = [found.filters, filters].filter(Boolean).join(' | ');
  return 'name' in found ? reference(found.name, both) : spelledOut(found.text, both);
}
