import { compareNumber, isSafeNumber, splitNumber } from 'lossless-json';

/** A number that a double cannot hold. Every other number is a plain JavaScript one. */
export class ExactNumber {
  readonly #text: string;

  constructor(text: string) {
    this.#text = text;
  }

  toString(): string {
    return this.#text;
  }

  /** Set while `stringifyJson` runs. Plain `JSON.stringify` gives a string, which at least loses no digit. */
  static marker = '';
  /** Counts `toJSON` calls, so that `stringifyJson` can skip replacing markers when there are none. */
  static written = 0;

  toJSON(): string {
    ExactNumber.written++;
    return ExactNumber.marker + this.#text;
  }
}

/** A number that is written out as it was typed, such as `45.00`. In every other way, hashes included, it is its value. */
export class SpelledNumber extends ExactNumber {
  readonly #spelled: ExactNumber;

  constructor(value: Numeric, spelling: string) {
    super(String(value));
    this.#spelled = new ExactNumber(spelling);
  }

  override toJSON(): string {
    return this.#spelled.toJSON();
  }
}

export type Numeric = number | ExactNumber;

export const isNumeric = (value: unknown): value is Numeric =>
  typeof value === 'number' || value instanceof ExactNumber;

/** The number that a JSON numeral stands for. */
export const numberFrom = (numeral: string): Numeric =>
  isSafeNumber(numeral) ? Number(numeral) : new ExactNumber(numeral);

/** The number that a text is as a whole, in the looser forms that people and databases write: `+1`, `007`, `.5`. */
export function decimalFrom(text: string): Numeric | undefined {
  const parts = /^([+-]?)(?=\.?\d)(\d*)(?:\.(\d*))?([eE][+-]?\d+)?$/.exec(text);
  if (!parts) return undefined;
  const [, sign, whole = '', fraction, exponent = ''] = parts;
  const digits = whole.replace(/^0+/, '') || '0';
  return numberFrom(`${sign === '-' ? '-' : ''}${digits}${fraction ? `.${fraction}` : ''}${exponent}`);
}

export function compareNumbers(a: Numeric, b: Numeric): number {
  return typeof a === 'number' && typeof b === 'number' ? a - b : compareNumber(String(a), String(b));
}

/** A number as `digits` times ten to the `scale`. */
function decompose(value: Numeric) {
  const { digits, exponent } = splitNumber(String(value));
  return { digits, scale: exponent - digits.length + 1 };
}

export const isInteger = (value: Numeric) =>
  typeof value === 'number' ? Number.isInteger(value) : decompose(value).scale >= 0;

export function isMultiple(value: Numeric, of: Numeric): boolean {
  const a = decompose(value);
  const b = decompose(of);
  if (a.digits === '0') return true;
  // Powers of ten beyond the divisor's own twos and fives change nothing, and could be enormous.
  const shift = Math.min(a.scale - b.scale, 4 * b.digits.length);
  return shift >= 0 && (BigInt(a.digits) * 10n ** BigInt(shift)) % BigInt(b.digits) === 0n;
}

/** The exact sum, so that 0.1 and 0.2 make 0.3. Undefined if a number would take over a thousand digits to write out. */
export function sumOf(numbers: Numeric[]): Numeric | undefined {
  const parts = numbers.map((value) => ({ ...decompose(value), sign: compareNumbers(value, 0) < 0 ? -1n : 1n }));
  if (parts.some(({ scale, digits }) => Math.abs(scale) + digits.length > 1000)) return undefined;
  const least = parts.reduce((lowest, { scale }) => Math.min(lowest, scale), 0);
  const total = parts.reduce(
    (sum, { sign, digits, scale }) => sum + sign * BigInt(digits) * 10n ** BigInt(scale - least),
    0n,
  );
  const digits = String(total < 0n ? -total : total).padStart(1 - least, '0');
  const point = digits.length + least;
  return decimalFrom(`${total < 0n ? '-' : ''}${digits.slice(0, point)}.${digits.slice(point).replace(/0+$/, '')}`);
}
