import type pg from 'pg';
import { limits } from '../../manifest-schema/limits.ts';

export interface Statement {
  text: string;
  values?: (string | null)[];
  /** Have the server check its syntax, and no more. */
  parseOnly?: boolean;
  /** This statement's rows are the batch's. */
  isQuery?: boolean;
}

/** The driver's low-level connection, whose published types are out of date. */
interface Wire {
  stream: { cork(): void; uncork(): void };
  parse(message: { text: string }): void;
  bind(message: { values?: (string | null)[] }): void;
  describe(message: { type: 'P' }): void;
  execute(message: { rows?: number }): void;
  sync(): void;
}

/**
 * Statements sent in one write and answered in one round trip. The extended protocol takes one statement a message,
 * and after an error the server skips the rest, so none runs unless all before it have.
 */
export class Batch implements pg.Submittable {
  fields: pg.FieldDef[] = [];
  readonly rows: (string | null)[][] = [];
  /** How many statements have completed. */
  completed = 0;
  readonly done: Promise<void>;
  handleReadyForQuery!: () => void;
  handleError!: (error: Error) => void;

  constructor(readonly statements: Statement[]) {
    this.done = new Promise((resolve, reject) => {
      this.handleReadyForQuery = () => resolve();
      this.handleError = reject;
    });
  }

  submit(connection: pg.Connection): void {
    const wire = connection as unknown as Wire;
    wire.stream.cork();
    for (const { text, values, parseOnly, isQuery } of this.statements) {
      wire.parse({ text });
      if (parseOnly) continue;
      wire.bind({ values });
      if (isQuery) wire.describe({ type: 'P' });
      wire.execute({ rows: isQuery ? limits.sqlRows + 1 : 0 });
    }
    wire.sync();
    wire.stream.uncork();
  }

  handleRowDescription({ fields }: { fields: pg.FieldDef[] }): void {
    this.fields = fields;
  }

  handleDataRow({ fields }: { fields: (string | null)[] }): void {
    if (this.statements[this.completed]?.isQuery) this.rows.push(fields);
  }

  handleCommandComplete(): void {
    this.completed++;
  }

  handlePortalSuspended(): void {
    this.completed++;
  }

  handleEmptyQuery(): void {
    this.completed++;
  }
}
