import { existsSync } from 'node:fs';
import type { Variables } from '../../environments/environment.ts';
import { InvalidInput } from '../../manifest-schema/problems.ts';
import { IncompleteError } from '../errors/incomplete-error.ts';
import { isPostgres, storeName } from './location.ts';
import { openStore, type Store } from './store.ts';

export interface StoreAccess {
  variables: Variables;
  warn(message: string): void;
}

/** Opens a store, runs `work` and closes it. Error messages never include the store's password. */
export async function withStore<T>(
  location: string,
  { variables, warn, create }: StoreAccess & { create: boolean },
  work: (store: Store) => Promise<T>,
): Promise<T> {
  const store = await openStore(location, { variables, create });
  if (!create && !isPostgres(location) && !existsSync(location)) warn(`there is no store at ${storeName(location)}`);
  try {
    return await work(store);
  } catch (error) {
    if (error instanceof InvalidInput || error instanceof IncompleteError) throw error;
    throw new IncompleteError(`the store ${storeName(location)} failed: ${store.errorText(error)}`);
  } finally {
    await store.close();
  }
}

export function requirePostgres(location: string, what: string): void {
  if (isPostgres(location)) return;
  throw new InvalidInput(
    `${what} needs a PostgreSQL store: jobs are queued there with pg-boss, and machines cannot share a SQLite file. Give --store postgres://…`,
  );
}
