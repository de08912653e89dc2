/** Postman's random values. Verdict has one random value for each test, so each of these is derived from that and a count. */
import { expression, nthUuid } from '../convert/references.ts';
import { refuse } from '../convert/refusal.ts';
import { asString, Drawn, joined, Letters } from './script/text.ts';
import { Text } from './script/values.ts';

const onlyDigits = [...'abcdef'].map((letter) => `replace("${letter}", "")`).join(' | ');

/** Where any value of the sort will do, one is written. */
const samples: Record<string, string> = {
  ...{ FirstName: 'Ada', LastName: 'Byron', FullName: 'Ada Byron', NamePrefix: 'Ms', JobTitle: 'Analyst' },
  ...{ City: 'Leeds', Country: 'France', CountryCode: 'FR', StreetName: 'High Street', StreetAddress: '1 High Street' },
  ...{ Boolean: 'true', Color: 'red', HexColor: '#47594a', Price: '531.55', CurrencyCode: 'EUR', Department: 'Tools' },
  ...{ Latitude: '55.2099', Longitude: '27.3644', IP: '192.0.2.1', Weekday: 'Friday', Month: 'May', Locale: 'en' },
  ...{ NameSuffix: 'MD', CurrencyName: 'Euro', CurrencySymbol: '$', TransactionType: 'payment', Semver: '7.0.5' },
  ...{
    Protocol: 'https',
    IPV6: '2001:db8::1',
    MACAddress: '00:00:5e:00:53:01',
    UserAgent: 'Mozilla/5.0',
    Abbreviation: 'SQL',
  },
  ...{
    CreditCardMask: '3622',
    BankAccountIban: 'GB33BUKB20201555555555',
    BankAccountBic: 'BUKBGB22',
    MimeType: 'text/plain',
  },
  ...{ DatePast: 'Sat Mar 02 2019 09:09:26 GMT+0000 (UTC)', DateFuture: 'Tue Mar 17 2099 13:11:50 GMT+0000 (UTC)' },
  ...{ FileExt: 'txt', CommonFileExt: 'txt', FileType: 'text', CommonFileType: 'text', DomainSuffix: 'org' },
  ...{ Url: 'https://example.com', ImageUrl: 'https://example.com/640/480', DomainName: 'example.com' },
};

export class Random {
  #count = 0;

  #hash = (filters: string) => expression(`"${++this.#count}:\${uuid}" | sha256 | ${filters}`, this.#count);
  digits = (count: number) => this.#hash(`${onlyDigits} | regex("[1-9].{${count - 1}}")`);

  word = (length: number) => `x${this.#hash(`regex(".{${Math.min(Math.max(length - 1, 0), 64)}}")`)}`;
  uuid = () => nthUuid(++this.#count);

  /** Drawn from the longest numbers that all lie in the range. If there are none, it is the least. */
  between = (least: number, most: number): Drawn => {
    const count = Math.min(Math.floor(Math.log10(most + 1)), 12);
    const text = count >= 1 && 10 ** (count - 1) >= least ? this.digits(count) : String(least);
    return new Drawn(text, least, most, this.between);
  };

  /** A script that makes the same thing of one random number twice gets the same value. */
  once<T>(chance: object, what: string, draw: () => T): T {
    const made = this.#made.get(chance) ?? new Map<string, unknown>();
    if (!made.has(what)) this.#made.set(chance, made.set(what, draw()));
    return made.get(what) as T;
  }
  readonly #made = new WeakMap<object, Map<string, unknown>>();

  /** With decimals, as `toFixed` writes it. */
  fixed(least: number, most: number, decimals: number): Text | string {
    const [first, last] = [Math.max(Math.ceil(least), 0), Math.floor(most) - 1];
    if (first > last) return least.toFixed(decimals);
    const fraction = decimals > 0 ? `.${this.digits(decimals)}` : '';
    return joined([asString(this.between(first, last)), new Text(fraction, { type: 'string' })]);
  }

  letterOf(text: string, { least, most }: Drawn): Letters {
    const alphabet = [...new Set(text.slice(least, most + 1))].filter((letter) => /[^"\\$|{}\s]/.test(letter));
    if (alphabet.length === 0 || least < 0 || most >= text.length) refuse('this use of a random number');
    // Hex digits stand for themselves where they can. Its letters are spread over the rest, so that each sort occurs.
    const others = alphabet.filter((letter) => !/[\da-f]/.test(letter));
    const replaced = [...'0123456789abcdef'].filter(
      (hex) => !alphabet.includes(hex) || (hex > 'a' && others.length > 0),
    );
    const pool = others.length > 0 ? others : alphabet;
    const filters = replaced.map(
      (hex, at) => ` | replace("${hex}", "${pool[Math.floor(((at + 0.5) * pool.length) / replaced.length)]}")`,
    );
    const draw = (count: number): Letters =>
      new Letters(this.#hash(`regex(".{${count}}")${filters.join('')}`), alphabet.join(''), count, draw);
    return draw(1);
  }

  /** What `{{$name}}` stands for. */
  dynamic(name: string): string | undefined {
    if (/^(guid|randomUUID)$/.test(name)) return this.uuid();
    if (name === 'timestamp') return expression('now | epoch');
    if (name === 'isoTimestamp') return expression('now');
    const sort = /^random(\w+)$/.exec(name)?.[1] ?? '';
    if (Object.hasOwn(samples, sort)) return samples[sort];
    if (/\wImage$/.test(sort)) return samples.ImageUrl;
    if (/^(Common)?FileName$/.test(sort)) return `${this.word(10)}.txt`;
    if (sort === 'Bitcoin') return `1${this.word(30)}`;
    if (sort === 'PhoneNumberExt') return `1-${this.dynamic('randomPhoneNumber')}`;
    if (sort === 'BankAccount') return this.digits(8);
    if (sort === 'Int') return this.digits(3);
    if (sort === 'AlphaNumeric') return this.#hash('regex(".")');
    if (sort === 'PhoneNumber') return `555-${this.digits(3)}-${this.digits(4)}`;
    if (/^(Example)?Email$/.test(sort)) return `${this.word(12)}@example.com`;
    if (sort === 'Password') return `A${this.word(13)}7`;
    const isWord =
      /^(UserName|Words?|Noun|Verb|Adjective|Lorem\w+|Ingverb|Database\w+|Product\w*|Company\w+|Bs\w*|Job\w+|BankAccountName|CatchPhrase\w*|Phrase|DomainWord)$/;
    return isWord.test(sort) ? this.word(10) : undefined;
  }
}
