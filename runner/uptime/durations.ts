/** Pairs of a duration and a count, in one list. */
export type PackedDurations = number[];

const bucketWidth = Math.log(1.02);

/** Durations in buckets 2% wide. A bucket stands for its longest, so a percentile is a real duration and never too low. */
export class Durations {
  readonly #buckets = new Map<number, [longestMs: number, count: number]>();

  add(ms: number, count = 1): void {
    const index = Math.floor(Math.log(Math.max(ms, 1e-6)) / bucketWidth);
    const bucket = this.#buckets.get(index);
    if (!bucket) return void this.#buckets.set(index, [ms, count]);
    bucket[0] = Math.max(bucket[0], ms);
    bucket[1] += count;
  }

  merge(packed: PackedDurations = []): this {
    for (let at = 0; at < packed.length; at += 2) this.add(packed[at] as number, packed[at + 1]);
    return this;
  }

  packed(): PackedDurations {
    const packed: PackedDurations = [];
    for (const [ms, count] of this.#buckets.values()) packed.push(ms, count);
    return packed;
  }

  /** By nearest rank. */
  percentile(percent: number): number | null {
    const buckets = [...this.#buckets.values()].sort(([a], [b]) => a - b);
    let rank = Math.ceil((percent * buckets.reduce((sum, [, count]) => sum + count, 0)) / 100);
    for (const [ms, count] of buckets) {
      rank -= count;
      if (rank <= 0) return ms;
    }
    return null;
  }
}
