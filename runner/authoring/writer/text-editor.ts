import { stringifyJson } from '../../values/json.ts';
import { equal, type Fields, isObject } from '../../values/values.ts';
import { type Entry, entryOf, type Layout, layoutOf } from './layout.ts';
import { blockYaml, type Comment, type Comments, inlineYaml, printable } from './render.ts';

/** A key and its value. A number is a place in a list. */
export type Item = [key: string | number, value: unknown, comment?: Comment];

/** Changes values in a YAML or JSON text, and leaves every other byte as it is. */
export class TextEditor {
  readonly root: Layout;
  readonly #text: string;
  readonly #comments: Comments;
  readonly #lineEnd: string;
  readonly #splices: { start: number; end: number; text: string }[] = [];

  constructor(text: string, comments: Comments) {
    this.#text = text;
    this.#comments = comments;
    this.#lineEnd = /\r\n?|\n/.exec(text)?.[0] ?? '\n';
    this.root = layoutOf(text);
  }

  get text(): string {
    let copied = 0;
    const pieces = this.#splices
      .toSorted((a, b) => a.start - b.start || a.end - b.end)
      .map(({ start, end, text }) => {
        const kept = this.#text.slice(copied, start);
        copied = end;
        return kept + text;
      });
    return pieces.join('') + this.#text.slice(copied);
  }

  /** Adds one or more items to the list or map that an entry holds. */
  append(holder: Layout, entry: Entry, items: Item[]): void {
    const last = entry.value.entries.at(-1);
    if (last) this.insert(entry.value, last, items);
    else if (holder.flow) this.#replace(holder, entry, [entry.key, collect(items)]);
    else {
      // Replace empty brackets with a block, keeping any comment on its line.
      const label = this.#text.slice(entry.start, entry.value.start);
      const inside = this.#text.slice(entry.value.start + 1, entry.end - 1);
      this.#splice(entry.start + label.trimEnd().length, entry.end, inside.includes('#') ? ` ${inside.trimEnd()}` : '');
      this.#insertLines(entry, this.#blocks(items), `${this.#indentOf(entry)}  `, false);
    }
  }

  insert(holder: Layout, after: Entry, items: Item[]): void {
    if (holder.flow) {
      const gap = this.#startsLine(after) ? this.#lineEnd + this.#indentOf(after) : ' ';
      this.#splice(after.end, after.end, items.map((item) => `,${gap}${this.#inBrackets(after, item)}`).join(''));
      return;
    }
    const previous = holder.entries.at(-2);
    const isSpaced = previous ? /\n[ \t]*\r?\n/.test(this.#text.slice(previous.end, after.start)) : false;
    this.#insertLines(after, this.#blocks(items), this.#indentOf(after), holder.type === 'list' && isSpaced);
  }

  /** Turns an entry's value from `before` into `after`, touching only the parts that differ. */
  change(holder: Layout, entry: Entry, before: unknown, after: unknown, comment?: Comment): void {
    if (equal(before, after)) return;
    const inner = entry.value;
    const fits = inner.type === 'map' ? isObject(after) : inner.type === 'list' && Array.isArray(after);
    const keys = fits ? Object.keys(after as Fields).map((key) => (inner.type === 'list' ? Number(key) : key)) : [];
    const gone = inner.entries.filter(({ key }) => !fits || !Object.hasOwn(after as Fields, key));
    const [first] = inner.entries;
    if (!first || gone.length === inner.entries.length || gone.some((old) => inner.flow || !this.#startsLine(old))) {
      this.#replace(holder, entry, [entry.key, after, comment]);
      return;
    }
    for (const old of gone) {
      const start = old.start - this.#indentOf(old).length - this.#lineEnd.length;
      this.#splice(start, this.#endOfLine(old.end), '');
    }
    let previous = inner.entries.find((old) => !gone.includes(old)) ?? first;
    for (const key of keys) {
      const item: Item = [key, (after as Fields)[key], this.#comments.get(after as Fields)?.[key]];
      const old = entryOf(inner, key);
      if (old) this.change(inner, old, (before as Fields)[key], item[1], item[2]);
      else this.insert(inner, previous, [item]);
      previous = old ?? previous;
    }
  }

  #replace(holder: Layout, entry: Entry, item: Item): void {
    const text = holder.flow ? this.#inBrackets(entry, item) : this.#indented(this.#blocks([item]).join(''), entry);
    this.#splice(entry.start, entry.end, text);
  }

  #blocks(items: Item[]): string[] {
    return items.map((item) => {
      const wrapped = collect([item]);
      this.#comments.set(wrapped, { [item[0]]: item[2] });
      return blockYaml(wrapped, this.#comments);
    });
  }

  /** An item as it stands in brackets beside `neighbour`: JSON in a JSON file, and otherwise one line of YAML. */
  #inBrackets(neighbour: Entry, item: Item): string {
    if (!this.root.flow)
      return inlineYaml(collect([item]))
        .slice(1, -1)
        .trim();
    const [first] = this.root.entries;
    const unit = first && this.#startsLine(neighbour) ? this.#indentOf(first) : '';
    const json = stringifyJson(item[1], unit ? 1 : undefined).replace(/^ +/gm, (depth) => unit.repeat(depth.length));
    const label = typeof item[0] === 'string' ? `${JSON.stringify(item[0])}: ` : '';
    return this.#indented(printable(label + json), neighbour);
  }

  /** Puts blocks below an entry, and below the comments that are indented as a part of it. */
  #insertLines(after: Entry, blocks: string[], indent: string, spaced: boolean): void {
    const ownComments = new RegExp(String.raw`(?:[\r\n]\s*?[\r\n]? {${indent.length + 1},}#.*)*`, 'y');
    ownComments.lastIndex = this.#endOfLine(after.end);
    ownComments.test(this.#text);
    const lines = blocks.flatMap((block) => [
      ...(spaced ? [''] : []),
      ...block.split('\n').map((line) => indent + line),
    ]);
    this.#splice(ownComments.lastIndex, ownComments.lastIndex, ['', ...lines].join(this.#lineEnd));
  }

  #indented(text: string, at: Entry): string {
    return text.replaceAll('\n', this.#lineEnd + this.#indentOf(at));
  }

  /** What stands before an entry on its line, if that is only blanks and dashes. */
  #leadOf({ start }: Entry): string {
    let from = start;
    while (/[ \t-]/.test(this.#text.charAt(from - 1))) from--;
    return from === 0 || /[\r\n]/.test(this.#text.charAt(from - 1)) ? this.#text.slice(from, start) : '-';
  }

  #indentOf(entry: Entry): string {
    return this.#leadOf(entry).replaceAll('-', ' ');
  }

  #startsLine(entry: Entry): boolean {
    return !this.#leadOf(entry).includes('-');
  }

  #endOfLine(offset: number): number {
    const rest = /[^\r\n]*/y;
    rest.lastIndex = offset;
    rest.test(this.#text);
    return rest.lastIndex;
  }

  #splice(start: number, end: number, text: string): void {
    this.#splices.push({ start, end, text });
  }
}

const collect = (items: Item[]): object =>
  typeof items[0]?.[0] === 'number'
    ? items.map(([, value]) => value)
    : Object.fromEntries(items.map(([key, value]) => [key, value]));
