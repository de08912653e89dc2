/**
 * Reads the YAML that most files keep to: block maps and lists, with words for keys and each value on one line. It gives
 * up at anything else, mistakes included, and leaves that to js-yaml. See docs/performance.md.
 */
import type { Fields } from '../../runner/values/values.ts';

const unusualCharacter = /[^\n -~\u00a1-\u2027\u202a-\ud7ff]/;
const key = /(?!(?:null|true|false|__proto__):)[a-z_$][\w.-]{0,200}:(?=[ \n]|$)/iy;
const plainStart = String.raw`(?:[^-?:,[\]{}#&*!|>'"%@\x60< \n]|-(?=\d))`;
const plainInBlock = new RegExp(String.raw`${plainStart}(?: *(?:[^ \n:#]|:(?=[^ \n])))*`, 'y');
const plainInFlow = new RegExp(String.raw`${plainStart}(?: *(?:[^ \n:#,[\]{}]|:(?=[^ \n,[\]{}])))*`, 'y');
/** JSON's escapes mean the same in YAML. */
const doubleQuoted = /"(?:[^"\\\n]|\\["\\/bfnrt])*"/y;
const singleQuoted = /'(?:[^'\n]|'')*'/y;
/** The rest of a line, and the blank lines and comments after it. */
const lineEnd = /(?: +#.*| *)(?:\n *(?:#.*)?(?=\n|$))*(?:\n|$)/y;
const deepest = 30;

class Unusual extends Error {}

/** The document, or undefined if it is not plain. `resolve` gives the value of an unquoted scalar. */
export function readPlainYaml(text: string, resolve: (source: string) => unknown): Fields | undefined {
  if (unusualCharacter.test(text)) return undefined;
  try {
    return new Reader(`\n${text}`, resolve).document();
  } catch (error) {
    // A pattern runs out of stack on a value of megabytes.
    if (error instanceof Unusual || error instanceof RangeError) return undefined;
    throw error;
  }
}

class Reader {
  #at = 0;
  /** Of the line that is being read, or -1 at the end. */
  #indent = 0;

  constructor(
    private readonly text: string,
    private readonly resolve: (source: string) => unknown,
  ) {}

  document(): Fields {
    if (!this.#nextLine() || this.#indent !== 0) throw new Unusual();
    const map = this.#blockMap(0, 0);
    if (this.#at < this.text.length) throw new Unusual();
    return map;
  }

  #blockMap(indent: number, depth: number): Fields {
    const map: Fields = {};
    do {
      const name = this.#keyFor(map);
      if (!this.#nextLine()) map[name] = this.#restOfLine(depth);
      else if (this.#indent >= indent && this.#isAtItem()) map[name] = this.#blockList(this.#indent, depth + 1);
      else map[name] = this.#indent > indent ? this.#blockMap(this.#indent, depth + 1) : null;
    } while (this.#indent === indent);
    if (this.#indent > indent || depth > deepest) throw new Unusual();
    return map;
  }

  #blockList(indent: number, depth: number): unknown[] {
    const list: unknown[] = [];
    do {
      const dash = this.#at++;
      this.#skipSpaces();
      key.lastIndex = this.#at;
      list.push(key.test(this.text) ? this.#blockMap(indent + this.#at - dash, depth + 1) : this.#restOfLine(depth));
    } while (this.#indent === indent && this.#isAtItem());
    if (this.#indent > indent) throw new Unusual();
    return list;
  }

  #restOfLine(depth: number): unknown {
    const value = this.#value(plainInBlock, depth + 1);
    if (!this.#nextLine()) throw new Unusual();
    return value;
  }

  #value(plain: RegExp, depth: number): unknown {
    if (depth > deepest) throw new Unusual();
    if (this.#skip('{')) {
      const map: Fields = {};
      if (this.#skip('}')) return map;
      do map[this.#keyFor(map)] = this.#value(plainInFlow, depth + 1);
      while (this.#continuesBefore('}'));
      return map;
    }
    if (this.#skip('[')) {
      const list: unknown[] = [];
      if (this.#skip(']')) return list;
      do list.push(this.#value(plainInFlow, depth + 1));
      while (this.#continuesBefore(']'));
      return list;
    }
    const first = this.text[this.#at];
    if (first === '"') return JSON.parse(this.#take(doubleQuoted));
    return first === "'"
      ? this.#take(singleQuoted).slice(1, -1).replaceAll("''", "'")
      : this.resolve(this.#take(plain));
  }

  #keyFor(map: Fields): string {
    this.#skipSpaces();
    const name = this.#take(key, 1);
    if (Object.hasOwn(map, name)) throw new Unusual();
    return name;
  }

  #continuesBefore(closer: string): boolean {
    if (this.#skip(',')) return true;
    if (this.#skip(closer)) return false;
    throw new Unusual();
  }

  #isAtItem(): boolean {
    return this.text.startsWith('- ', this.#at);
  }

  /** Moves to the next line's content, if this line has no more. */
  #nextLine(): boolean {
    lineEnd.lastIndex = this.#at;
    if (!lineEnd.test(this.text)) return false;
    const start = lineEnd.lastIndex;
    this.#at = start;
    this.#skipSpaces();
    this.#indent = this.#at < this.text.length ? this.#at - start : -1;
    return true;
  }

  #take(pattern: RegExp, dropped = 0): string {
    const start = this.#at;
    pattern.lastIndex = start;
    if (!pattern.test(this.text)) throw new Unusual();
    this.#at = pattern.lastIndex;
    return this.text.slice(start, this.#at - dropped);
  }

  #skip(character: string): boolean {
    this.#skipSpaces();
    if (this.text[this.#at] !== character) return false;
    this.#at++;
    return true;
  }

  #skipSpaces(): void {
    while (this.text.charCodeAt(this.#at) === 32) this.#at++;
  }
}
