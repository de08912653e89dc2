/** Reading requests, and writing answers. `InvalidInput` becomes a 400. */

import type { Context } from 'hono';
import { bodyLimit } from 'hono/body-limit';
import { HTTPException } from 'hono/http-exception';
import { InvalidInput } from '../../manifest-schema/problems.ts';
import type { Scope } from '../health/types.ts';
import { stringifyJson } from '../values/json.ts';
import { mebibytes } from '../values/limits.ts';
import { type Fields, isObject } from '../values/values.ts';

export function notFound(message: string): never {
  throw new HTTPException(404, { message });
}

export const notServed = 'this server serves no such project and environment';
export const requestBytes = 2 ** 20;

/** JSON with exact numbers. */
export const answer = (context: Context, value: unknown) =>
  context.body(stringifyJson(value), 200, { 'content-type': 'application/json' });

export const atMost = (maxSize: number) =>
  bodyLimit({
    maxSize,
    onError: (context) => context.json({ error: `the request is past the limit of ${mebibytes(maxSize)}` }, 413),
  });

export function wholeNumberIn({ req }: Context, name: string): number | undefined {
  const text = req.query(name);
  if (text !== undefined && !/^\d{1,9}$/.test(text)) throw new InvalidInput(`"${name}" must be a whole number`);
  return text === undefined ? undefined : Number(text);
}

export function flagIn({ req }: Context, name: string): boolean | undefined {
  const text = req.query(name);
  if (text !== undefined && !/^(true|false)$/.test(text)) throw new InvalidInput(`"${name}" must be true or false`);
  return text === undefined ? undefined : text === 'true';
}

/** The fields of a JSON body. None if it is empty, and undefined if it is something else. */
export async function jsonBody({ req }: Context): Promise<Fields | undefined> {
  try {
    const value = JSON.parse((await req.text()) || '{}');
    return isObject(value) ? value : undefined;
  } catch {
    return undefined;
  }
}

export function wantedScope({ req }: Context, fields: Fields = {}): Partial<Scope> {
  const text = (name: string) => req.query(name) ?? (typeof fields[name] === 'string' ? fields[name] : undefined);
  return { project: text('project'), environment: text('environment') };
}
