/** Reads the words, strings and templates of a Hurl file. */
import { InvalidInput } from '../../../manifest-schema/problems.ts';
import { reference } from '../convert/references.ts';

const escapes: Record<string, string> = { b: '\b', f: '\f', n: '\n', r: '\r', t: '\t' };

export class Scanner {
  at = 0;
  #counted = { at: 0, line: 1 };

  constructor(
    readonly text: string,
    readonly file: string,
  ) {}

  /** `pattern` must be sticky. */
  peek(pattern: RegExp): RegExpExecArray | null {
    pattern.lastIndex = this.at;
    return pattern.exec(this.text);
  }

  take(pattern: RegExp): RegExpExecArray | null {
    const match = this.peek(pattern);
    if (match) this.at += match[0].length;
    return match;
  }

  expect(pattern: RegExp, what: string): RegExpExecArray {
    return this.take(pattern) ?? this.fail(`expected ${what}`);
  }

  get line(): number {
    if (this.at < this.#counted.at) this.#counted = { at: 0, line: 1 };
    const line = this.#counted.line + this.text.slice(this.#counted.at, this.at).split('\n').length - 1;
    this.#counted = { at: this.at, line };
    return line;
  }

  fail(message: string, at = this.at): never {
    this.at = at;
    const column = at - this.text.slice(0, at).lastIndexOf('\n');
    throw new InvalidInput([{ file: this.file, line: this.line, column, message }]);
  }

  spaces(): void {
    this.take(/[ \t]+/y);
  }

  endLine(): void {
    this.spaces();
    this.expect(/(#[^\n]*)?(?=\n|$)/y, 'the end of the line');
  }

  skipBlank(): void {
    while (this.take(/\s+|#[^\n]*/y));
  }

  template(): string | undefined {
    if (!this.take(/\{\{[ \t]*/y)) return undefined;
    const [name] = this.expect(/[\p{L}\p{N}_-]+/uy, 'the name of a variable');
    this.expect(/[ \t]*\}\}/y, '}} after the name of the variable');
    return reference(name);
  }

  /** Text with escapes and templates, up to one of `stops` or the end of the line. Spaces at its end are its own. */
  string(stops: string, trims = false): string {
    let [text, spaces] = ['', ''];
    for (;;) {
      const sign = this.text.charAt(this.at);
      if (sign === '' || sign === '\n' || stops.includes(sign)) return trims ? text : text + spaces;
      if (sign === ' ' || sign === '\t') spaces += this.text.charAt(this.at++);
      else {
        text += spaces + (this.template() ?? (sign === '\\' ? this.#escape() : this.text.charAt(this.at++)));
        spaces = '';
      }
    }
  }

  /** The rest of the line, without its comment. */
  value(): string {
    this.spaces();
    return this.string('#', true);
  }

  quoted(quote: '"' | '`'): string {
    const start = this.at++;
    const text = this.string(quote);
    if (this.text[this.at++] !== quote) this.fail(`the text has no closing ${quote}`, start);
    return text;
  }

  /** Text with templates and no escapes, up to an offset. */
  verbatim(end: number): string {
    let text = '';
    while (this.at < end) text += this.template() ?? this.text.charAt(this.at++);
    return text;
  }

  #escape(): string {
    const start = this.at;
    const [, hex, sign = ''] = this.expect(/\\(?:u\{([\da-fA-F]{1,6})\}|([bfnrt"`#:;/\\{} ]))/y, 'a known escape');
    if (hex === undefined) return escapes[sign] ?? sign;
    const code = Number.parseInt(hex, 16);
    // A NUL would be taken for the start of a reference.
    const isText = code > 0 && code <= 0x10ffff && (code < 0xd800 || code > 0xdfff);
    return isText ? String.fromCodePoint(code) : this.fail('this character cannot stand in a test', start);
  }
}
