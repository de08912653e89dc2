/** What stands in a suite's text for a value that is filled in later. */
import { variable, variables } from '../add/markers.ts';

type Reference =
  { name: string; filters?: string } | { expression: string; drawn?: number } | { text: string; filters: string };

/** In hex, so that it comes through a URL or a JSON text as it is. */
const marker = (reference: Reference) => variable(Buffer.from(JSON.stringify(reference)).toString('hex'));
export const referenceOf = (hex: string): Reference => JSON.parse(Buffer.from(hex, 'hex').toString());

/** Stands for a variable of the source, perhaps through filters such as `number | string`. */
export const reference = (name: string, filters?: string) => marker({ name, filters });

/** Stands for a text, which may hold references, through filters. */
const spelledOut = (text: string, filters: string) => marker({ text, filters });

/**
 * Stands for one of Verdict's placeholders, given without `${` and `}`, such as `now | epoch`. Its JSON texts may
 * hold references. A random value has a number, `drawn`, which tells it from the others.
 */
export const expression = (text: string, drawn?: number) => marker({ expression: text, drawn });

/** A text that holds references, through filters. */
export function through(text: string, filters: string): string {
  const [whole, hex = ''] = [...text.matchAll(variables)][0] ?? [];
  if (whole !== text) return spelledOut(text, filters);
  const found = referenceOf(hex);
  if ('expression' in found) return expression(`${found.expression} | ${filters}`, found.drawn);
  const both = [found.filters, filters].filter(Boolean).join(' | ');
  return 'name' in found ? reference(found.name, both) : spelledOut(found.text, both);
}

/** Percent-encodes all but the references. */
export const encoded = (text: string) => encodeURIComponent(text.toWellFormed()).replace(/%00(\w+)%00/g, '\0$1\0');

/** Verdict has one UUID for each test, so further ones differ from it in their last digits. */
export const nthUuid = (count: number) =>
  expression('uuid | regex(".{32}")', count) + count.toString(16).padStart(4, '0').slice(-4);

/** The names of the variables that a text refers to, also within expressions. */
export const namesIn = (text: string): string[] =>
  Array.from(text.matchAll(variables), ([, hex = '']) => referenceOf(hex)).flatMap((found) =>
    'name' in found ? found.name : namesIn('text' in found ? found.text : found.expression),
  );
