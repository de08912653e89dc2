/** A Hurl file, as it is written. Text holds a reference for each `{{name}}`. */
import type { Numeric } from '../../values/numbers.ts';

export type Pair = [name: string, value: string];

export type Value =
  /** `form` is `json`, `xml`, `graphql`, `raw` or empty. `isBare` if it is JSON without backticks around it. */
  | { type: 'text'; text: string; form?: string; isBare?: boolean }
  | { type: 'regex'; text: string }
  | { type: 'file'; text: string }
  /** A template outside quotes, which keeps its variable's type. */
  | { type: 'template'; text: string }
  | { type: 'bytes'; bytes: Buffer }
  | { type: 'scalar'; value: Numeric | boolean | null };

/** A query, a filter or a predicate. */
export interface Term {
  name: string;
  args: Value[];
}

export interface Query {
  /** The query, and then its filters. */
  terms: Term[];
  line: number;
}

export interface Capture extends Query {
  name: string;
  redact: boolean;
}

export interface Assert extends Query {
  not: boolean;
  predicate: Term;
}

export interface Part {
  name: string;
  value: string;
  file?: { path: string; contentType: string };
}

export interface Entry {
  /** The comment right above it. */
  title?: string;
  /** Its method and URL, as typed. */
  head: string;
  method: string;
  url: string;
  headers: Pair[];
  query: Pair[];
  form: Pair[];
  multipart: Part[];
  cookies: Pair[];
  basicAuth: Pair[];
  /** The value of a `variable` keeps its quotes. */
  options: Pair[];
  body?: Value;
  response?: Response;
}

export interface Response {
  line: number;
  version?: string;
  status?: number;
  headers: Pair[];
  captures: Capture[];
  asserts: Assert[];
  body?: Value;
}

export const hasTemplate = (text: string) => text.includes('\0');
