/**
 * What a kind, a target type and an alert channel say of themselves. Only types are here, so that the layers below the
 * kinds may name them. A definition is imported by every command: its implementation belongs behind `load`.
 */

import type { Environment, Target, TargetBase, Variables } from '../environments/environment.ts';
import type { TargetReader } from '../environments/target-reader.ts';
import type { ManifestPartName, Validator } from '../manifest-schema/conform.ts';
import type { FieldsSchema } from '../manifest-schema/formats/parts.ts';
import type { CommonSpec } from '../manifest-schema/formats/specs.ts';
import type { Findings } from '../manifest-schema/problems.ts';
import type { Shape } from '../manifest-schema/source/raw-scalar.ts';
import type { AnySpec, Assertion, Manifest, PathSegments } from '../manifest-schema/types.ts';
import type { TargetError } from '../runner/errors/target-error.ts';
import type { Cancellation } from '../runner/process/cancellation.ts';
import type { OpenKind, RunContext } from './kind.ts';

export type { BuiltInTarget } from './built-in.ts';
export type { Observation, OpenKind } from './kind.ts';

export interface KindDefinition<Spec extends CommonSpec = AnySpec, T extends TargetBase = Target> {
  /** What a test's `kind` says. */
  name: string;
  /** The JSON Schema of the spec's own fields. Every spec also has `target`, `requires`, `timeoutMs` and `assertions`. */
  spec: FieldsSchema;
  /** The fields that assertions and captures may read. */
  subject: string[];
  targetTypes: string[];
  /** The target's name where a spec gives none. */
  defaultTarget?: string;
  /** Default: 30000. */
  timeoutMs?: number;
  /** Called once in a run that has a test of this kind. */
  load(): Promise<{ open: OpenKind<Spec, T> }> | { open: OpenKind<Spec, T> };

  /** Reports what the schema cannot say about a spec. */
  check?(spec: Spec, findings: Findings): void;
  /** Whether sending the spec again is harmless. Without this it is never retried, nor polled in a test that writes. */
  repeatable?(spec: Spec): boolean;
  /** Gives the spec `poll`. */
  canPoll?: boolean;
  /** Gives the spec `allowError`, and says which errors that turns into the subject `{ok: false, error}`. */
  allowError?(error: TargetError, assertions: Assertion[]): boolean;
  /** By field, how its placeholders are filled, where not as plain text or values. This holds in `ownSteps` too. */
  filling?: Record<string, Filling>;
  /** The HTTP addresses that a spec names. Each must be on the origin of a target. */
  addresses?(spec: Spec): Address[];
  /** The headers that a spec sends. A captured value in one is a secret. */
  headers?(spec: Spec): Record<string, string> | undefined;
  /** The files that a spec names. They are read with the manifest, and `context.file` gives them. */
  files?(spec: Spec): { at: PathSegments; name: string }[];
  /** For a spec with `steps` of its own, which it fills one at a time, and the name that each captures, if any. */
  ownSteps?(spec: Spec): { step: object; captures?: string }[];
  /** Schemas that `spec` refers to as `#/definitions/NAME`. */
  sharedSchemas?: Record<string, object>;
  /** It needs a browser and its target's sign-in, and runs on a fleet where there is one. */
  opensPages?: boolean;
  /** It costs a model's run, so a server leaves it out of scheduled runs unless told otherwise. */
  asksModel?: boolean;
  authoring?: KindAuthoring<Spec>;
}

/** `never`: not at all. `path`: percent-encoded. `url` and `element`: with single values only, and no list or object. */
export type Filling = 'never' | 'path' | 'url' | 'element';

export interface Address {
  /** The way from the spec to the object that has these fields. */
  at: PathSegments;
  target?: string;
  url?: string;
  path?: string;
}

/** What the tools that write tests ask of a kind. Whatever is left out is answered on the careful side. */
export interface KindAuthoring<Spec = AnySpec> {
  /** The spec's fields, for a model that is to write one. */
  usage?: string;
  /** The call in a few words, for a model: `GET /orders`. */
  summary?(spec: Spec): string | undefined;
  /** A guess. The runner itself goes only by the label `writes`. */
  couldChangeData?(spec: Spec): boolean;
  /** The values that it sends, to be searched for literal credentials. Default: the whole spec. */
  sends?(spec: Spec): SentValue[];
  /** The fields that a review may correct, as they decide what is asked and not how the answer is judged. */
  correctable?: string[];
  /** Why a review's spec is weaker than the old one, going by `fields`, which nothing else then compares. */
  weakening?: { fields: string[]; reason(before: Spec, after: Spec): string | undefined };
  /** Its subject is rows of a table, which no model is shown. Says whether an error of this code quotes none of them. */
  isErrorWithoutRows?(code: string): boolean;
  /** Reports what will never be run on a target of this type, or on any if the environment lacks the target. */
  neverRuns?(spec: Spec, targetType: string | undefined, findings: Findings): void;
  form?: KindForm;
}

export interface SentValue {
  at: PathSegments;
  value: unknown;
  /** Where the kind can tell. Otherwise the names and the text inside the value decide. */
  isCredential?: boolean;
}

/** A kind's usual fields, on the Status page and as flags of `verdict add`. The others are written as YAML. */
export interface KindForm {
  fields: Record<string, FormField>;
  /** The assertion that a new test starts with. */
  assertion?: { path: string; op: Assertion['op']; value: string };
}

export interface FormField {
  label: string;
  /** By default a line of text, read as typed. */
  syntax?: 'text' | 'headers' | 'json or text' | 'yaml';
  hint?: string;
  /** Makes it a list to choose from. The first is the default. */
  options?: string[];
  /** Makes it a list, with a row of fields for each item. */
  rows?: FormRows;
}

export interface FormRows {
  /** What one item is called: `step`. */
  noun: string;
  /** Items are maps, whose field `tag` says which other fields they have. Without this, each is JSON or text. */
  variants?: { tag: string; fields: Record<string, RowField[]> };
  /** The variants of the rows that a new test starts with. */
  first?: string[];
}

export interface RowField {
  /** Its place in the item: `path`, `element.name`. */
  name: string;
  /** By default text, read as typed. `words` is a list. */
  syntax?: 'json or text' | 'words';
  description?: string;
  options?: string[];
  /** It is shown without being asked for. */
  isUsual?: boolean;
  /** Left blank, it is empty text. Any other blank field is left out. */
  mayBeEmpty?: boolean;
  /** It is a map with one of these fields, which the person chooses. Each has its description. */
  oneOf?: Record<string, string>;
  /** It is offered only beside this field. */
  goesWith?: string;
}

export interface TargetDefinition<T extends TargetBase = Target> {
  /** What a target's `type` says. */
  name: string;
  /** The JSON Schema of its own fields, `url` among them. The target gets each with its placeholders filled. */
  fields: FieldsSchema;
  /** What its `url` may start with, such as `https`. */
  schemes: string[];
  /** Gives it `headers`, `auth` and `tls`, which the run's HTTP client uses. */
  overHttp?: boolean;
  /** The fields whose values are hidden in every output, and refused as literals in an archive. */
  secretFields?: string[];
  /** How many tests may use it at once, unless it says. `asked` is `--concurrency`. Default: that, or 16. */
  concurrency?(target: T, asked?: number): number;
  /** Reads the fields that need more than their placeholders filled. */
  read?(target: T, reader: TargetReader): void | Promise<void>;
  /** Throws unless the target is up. By default an HTTP URL is asked for, and any other's port is connected to. */
  probe?(target: T, limit: Cancellation, variables: Variables): Promise<void>;
  /** The HTTP addresses that the target itself visits. */
  addresses?(target: T): Address[];
  /** The steps by which pages sign in to it, with the manifest's routines expanded. Throws `InvalidInput`. */
  signInSteps?(target: T, routines: Manifest['routines'], environment: Environment): object[] | undefined;
  sharedSchemas?: Record<string, object>;
  /** What a model that writes tests is told of it: names and types, never data. */
  facts?(target: T): (string | undefined)[];
  contents?(target: T, variables: Variables, reach: Reach): Promise<{ title: string; lines: string[] } | undefined>;
}

/** Brings a target up for some work, and takes it down again. */
export type Reach = <R>(work: (run: RunContext) => Promise<R>) => Promise<R>;

/** What an environment description asks of an alert channel. */
export interface ChannelFormat<Settings = Record<string, unknown>> {
  type: string;
  /** In messages: `Slack`. */
  name: string;
  /** Its own fields, beside `type`, `requirements` and `tags`. */
  fields: FieldsSchema;
  /** It opens incidents. It gets every alert that ends one, and no other recoveries. */
  hasIncidents?: boolean;
  /**
   * Checks its fields, once their placeholders are filled, and makes their secrets known. Gives what tells it from
   * another channel of its type, without any password that a person may have chosen: a hash of this is stored.
   */
  read(settings: Settings, check: ChannelCheck): string;
}

export interface ChannelCheck {
  report(field: string, message: string): void;
  keepSecret(value: string | undefined): void;
  /** Reports what is not an HTTP URL, and keeps its secrets. Gives it without a user and password. */
  webhook(field: string, url: string): string;
}

/** What a module listed under an environment's `plugins` exports. */
export interface Plugin {
  // biome-ignore-start lint/suspicious/noExplicitAny: each definition has a spec and a target of its own type.
  kinds?: KindDefinition<any, any>[];
  targetTypes?: TargetDefinition<any>[];
  // biome-ignore-end lint/suspicious/noExplicitAny: as above.
}

/** The definitions that a manifest and an environment are read with, and the formats that follow from them. */
export interface Registry {
  kinds: Map<string, KindDefinition>;
  targetTypes: Map<string, TargetDefinition>;
  channels: ChannelFormat[];
  /** Made on demand: a valid file seldom needs more than its validator. */
  schemas(): Record<'manifest' | 'environment', Shape>;
  validators: Record<ManifestPartName | 'environment', Validator>;
}
