/** A failure that is neither bad input nor a bug. The command prints it in one line and exits with code 4. */
export class IncompleteError extends Error {}
