import { sep } from 'node:path';

/** A path as documents hold it, so that it reads the same on every system. */
export const withSlashes = (path: string) => path.replaceAll(sep, '/');
