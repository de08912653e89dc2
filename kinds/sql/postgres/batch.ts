import type pg from 'pg';
import { serialize } from 'pg-protocol';
import { limits } from '../../../runner/values/limits.ts';

/** Serializes statements that take no parameters and whose rows are ignored. */
export const commands = (...texts: string[]) =>
  Buffer.concat(texts.flatMap((text) => [serialize.parse({ text }), serialize.bind(), serialize.execute()]));

const fetchRows = Buffer.concat([serialize.describe({ type: 'P' }), serialize.execute({ rows: limits.sqlRows + 1 })]);

const bindNothing = serialize.bind();

export const query = (text: string, values: (string | null)[] = []) => [
  serialize.parse({ text }),
  values.length > 0 ? serialize.bind({ values }) : bindNothing,
  fetchRows,
];

/** Has the server check a statement's syntax, and no more. */
export const syntaxCheck = (text: string) => [serialize.parse({ text })];

/**
 * Statements sent in one write and answered in one round trip. The extended protocol takes one statement a message,
 * and after an error the server skips the rest, so none runs unless all before it have.
 */
export class Batch implements pg.Submittable {
  fields: pg.FieldDef[] = [];
  readonly rows: (string | null)[][] = [];
  completed = 0;
  /** How the server summed up the first statement, such as `UPDATE 3`. */
  tag?: string;
  #isFetching = false;
  readonly done: Promise<void>;
  handleReadyForQuery!: () => void;
  handleError!: (error: Error) => void;

  constructor(readonly messages: Buffer[]) {
    this.done = new Promise((resolve, reject) => {
      this.handleReadyForQuery = () => resolve();
      this.handleError = reject;
    });
  }

  submit({ stream }: pg.Connection): void {
    stream.write(Buffer.concat([...this.messages, serialize.sync()]));
  }

  handleRowDescription({ fields }: { fields: pg.FieldDef[] }): void {
    this.fields = fields;
    this.#isFetching = true;
  }

  handleDataRow({ fields }: { fields: (string | null)[] }): void {
    if (this.#isFetching) this.rows.push(fields);
  }

  handleCommandComplete({ text }: { text?: string }): void {
    if (this.completed === 0) this.tag = text;
    this.#isFetching = false;
    this.completed++;
  }

  handlePortalSuspended = this.handleCommandComplete;
  handleEmptyQuery = this.handleCommandComplete;
}
