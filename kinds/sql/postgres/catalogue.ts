/** Parsers for types that must be looked up in pg_type, such as arrays of enums and domains. */
import type { Batch } from './batch.ts';
import { arrayOf, asIs, builtInReaders, type Reader } from './values.ts';

export type Ask = (query: string) => Promise<Batch>;

/** The given types and those that they are made of: an array's items, and a domain's base. */
const describe = (oids: number[]) => `
  WITH RECURSIVE types AS (
    SELECT oid, typbasetype, CASE WHEN typinput = 'pg_catalog.array_in'::regproc AND typdelim = ',' THEN typelem END AS item
    FROM pg_catalog.pg_type
  ), wanted AS (
    SELECT * FROM types WHERE oid IN (${oids})
    UNION SELECT types.* FROM types JOIN wanted ON types.oid IN (wanted.typbasetype, wanted.item)
  ) SELECT oid, nullif(typbasetype, 0), item FROM wanted`;

const looksLikeArray = /^(\[[\d:[\]-]+=)?\{/;

export class Catalogue {
  readonly #readers = new Map(builtInReaders);

  /** A parser for each column. The server reports a domain's base type itself, except inside an array. */
  async readersFor({ fields, rows }: Batch, ask: Ask): Promise<Reader[]> {
    const oids = fields.map((field) => field.dataTypeID);
    const unknown = oids.filter(
      (oid, column) => !this.#readers.has(oid) && rows.some((row) => looksLikeArray.test(row[column] ?? '')),
    );
    if (unknown.length > 0) this.#learn(unknown, await ask(describe(unknown)));
    return oids.map((oid) => this.#readers.get(oid) ?? asIs);
  }

  #learn(oids: number[], { rows }: Batch): void {
    const readerOf = (oid: number): Reader => {
      const [, base, item] = rows.find((row) => Number(row[0]) === oid) ?? [];
      return this.#readers.get(oid) ?? (base ? readerOf(Number(base)) : item ? arrayOf(readerOf(Number(item))) : asIs);
    };
    for (const oid of oids) this.#readers.set(oid, readerOf(oid));
  }
}
