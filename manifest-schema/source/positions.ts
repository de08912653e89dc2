import type { PathSegments } from '../types.ts';
import { EVENT_ID, getScalarValue, yamlEvents } from './yaml.ts';

/** Finds values in a YAML or JSON text. Built only when a message needs a place, as it parses the text again. */
export class Positions {
  readonly #text: string;
  readonly #events: ReturnType<typeof yamlEvents>;
  /** For each node's first event, the index of the event after its last. */
  readonly #ends: Int32Array;
  readonly #aliased = new Map<number, number>();
  readonly #children = new Map<number, Map<string | number, number>>();

  constructor(text: string) {
    this.#text = text;
    this.#events = yamlEvents(text);
    this.#ends = new Int32Array(this.#events.length);
    const open: number[] = [];
    const anchors = new Map<string, number>();
    this.#events.forEach((event, index) => {
      this.#ends[index] = index + 1;
      if (event.type === EVENT_ID.POP) this.#ends[open.pop() ?? 0] = index + 1;
      else if (event.type !== EVENT_ID.SCALAR && event.type !== EVENT_ID.ALIAS) open.push(index);
      if (!('anchorStart' in event) || event.anchorStart < 0) return;
      const name = text.slice(event.anchorStart, event.anchorEnd);
      if (event.type === EVENT_ID.ALIAS) this.#aliased.set(index, anchors.get(name) ?? index);
      else anchors.set(name, index);
    });
  }

  /** The offset of the value at a path, or of its key. If the path does not exist, that of its deepest existing part. */
  offsetOf(segments: PathSegments, atKey = false): number {
    let node = 1;
    let label = node;
    for (const key of segments) {
      const entry = this.#entries(node).get(key);
      if (entry === undefined) return this.#start(label);
      label = entry;
      node = typeof key === 'number' ? entry : this.#after(entry);
    }
    const isBlock = (event = this.#events[node]) =>
      event && 'start' in event && !'[{'.includes(this.#text.charAt(event.start));
    return atKey || isBlock() || this.#start(node) < 0 ? Math.max(0, this.#start(label)) : this.#start(node);
  }

  #after(node: number): number {
    return this.#ends[node] ?? node + 1;
  }

  #start(node: number): number {
    const event = this.#events[node];
    if (event?.type === EVENT_ID.ALIAS) return event.anchorStart - 1;
    if (event?.type !== EVENT_ID.SCALAR) return event && 'start' in event ? event.start : 0;
    return event.valueStart - (/["']/.test(this.#text.charAt(event.valueStart - 1)) ? 1 : 0);
  }

  /** A list's items by index, or a map's keys by name, with those that `<<` brings in. */
  #entries(reference: number): Map<string | number, number> {
    const node = this.#aliased.get(reference) ?? reference;
    const known = this.#children.get(node);
    if (known) return known;
    const entries = new Map<string | number, number>();
    const isList = this.#events[node]?.type === EVENT_ID.SEQUENCE;
    for (
      let child = node + 1;
      child < this.#after(node) - 1;
      child = this.#after(isList ? child : this.#after(child))
    ) {
      const event = this.#events[child];
      if (isList) entries.set(entries.size, child);
      else if (event?.type === EVENT_ID.SCALAR) entries.set(getScalarValue(this.#text, event), child);
    }
    // Small nodes are quicker to read again than to keep.
    if (entries.size > 16 || node === 1) this.#children.set(node, entries);
    const merge = entries.get('<<');
    if (merge === undefined) return entries;
    const merged = this.#entries(this.#after(merge));
    for (const source of merged.has(0) ? [...merged.values()].map((item) => this.#entries(item)) : [merged]) {
      for (const [key, child] of source) if (!entries.has(key)) entries.set(key, child);
    }
    return entries;
  }
}
