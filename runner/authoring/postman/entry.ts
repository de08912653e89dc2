import type { Text } from './script/values.ts';

/** What is known of a variable in one scope. */
export interface Entry {
  /** Its name in the suite. Without one, its value is not carried over. */
  key?: string;
  about?: Text['about'];
  isDatum?: boolean;
  /** An object or a list that a script spelled out, which only scripts can read. */
  data?: unknown;
  /** What `data` was when the script that set it ended. */
  saved?: unknown;
  /** Why its value is not carried over. */
  failure?: Error;
  /** A script has got it, and may keep its key. */
  isKept?: boolean;
  /** The request whose script set it. */
  by?: string;
}
