import { limits, mebibytes } from '../../runner/values/limits.ts';

/** Ends the whole expansion, since going on would take the time and the memory that the limit is there to save. */
export class PastLimit extends Error {}

const sizes = new WeakMap<object, number>();

/** About the length of a value's JSON. Parts that are shared are measured once, and counted each time. */
export function sizeOf(value: unknown): number {
  if (typeof value !== 'object' || value === null) return String(value).length + 3;
  let size = sizes.get(value);
  if (size === undefined) {
    size = Object.entries(value).reduce((sum, [key, child]) => sum + key.length + sizeOf(child), 2);
    sizes.set(value, size);
  }
  return size;
}

/** Counts what cases and routines add to a manifest. */
export class Growth {
  size = 0;

  /** Throws `PastLimit` if that much more would not fit. */
  expect(size: number): void {
    if (this.size + size > limits.expandedBytes)
      throw new PastLimit(
        `with its cases and routines, the manifest is past the limit of ${mebibytes(limits.expandedBytes)}`,
      );
  }

  add(size: number): void {
    this.expect(size);
    this.size += size;
  }
}
