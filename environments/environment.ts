import type { BuiltInTarget, Registry } from '../kinds/definition.ts';
import type { Auth, Origin, TargetDescription } from '../manifest-schema/types.ts';
import type { WatchdogSettings } from './read-watchdog.ts';
import type { Secrets } from './secrets.ts';

/** The variables of a process. Only the command line and the library's entry point read the real ones. */
export type Variables = Record<string, string | undefined>;

/** An environment description with its variables and files read. It holds secrets: never print or store it. */
export interface Environment {
  name: string;
  labels: string[];
  /** What may be absent here: targets, `target.KEY`, labels, `browser`. */
  optional: string[];
  targets: Map<string, Target>;
  /** The targets whose declared address was replaced by another. */
  moved: string[];
  alerts: AlertSettings;
  /** The built-in definitions, and those of its plug-ins. */
  registry: Registry;
  /** As they are listed: paths from `directory`, or names of packages. */
  plugins: string[];
  watchdog: WatchdogSettings;
  /** The description's path, as it was given. */
  file?: string;
  /** Where its values are written. It does not travel to another process. */
  source?: Origin['source'];
  /** The description, and the files that it names. */
  files?: string[];
  /** The folder that its paths are relative to, and that its commands run in. */
  directory: string;
  variables: Variables;
  /** Every secret that is known before a run. A run adds what it learns to a copy. */
  secrets: Secrets;
}

/** Who is told of what, and when. It holds no secret, and is stored, so that every process files the same alerts. */
export interface AlertPolicy {
  channels: Recipient[];
  failAfter: number;
  recoverAfter: number;
  remindEveryMs?: number;
  maintenance: MaintenanceWindow[];
}

export interface AlertSettings extends AlertPolicy {
  channels: Channel[];
  statusUrl?: string;
  /** A warning, if a channel in the description lacks a value and so will get no alerts. */
  off?: string;
}

export interface Recipient {
  /** It stays the same until the channel's destination changes. */
  id: string;
  /** `Slack`, or `Slack 2` where there are several. */
  name: string;
  hasIncidents?: boolean;
  /** With neither `requirements` nor `tags`, it gets alerts about every test. */
  requirements?: string[];
  tags?: string[];
}

export interface Channel extends Recipient {
  type: string;
  /** The fields of its type. */
  settings: Record<string, unknown>;
}

export type MaintenanceWindow = { forMs: number } & ({ from: number } | { cron: string; timeZone: string });

/** Something that a test needs, and that is not there. */
export interface Lack {
  /** The name that `optional` would list to allow its absence. */
  name: string;
  reason: string;
  /** The environment means it to be absent: it does not declare it, or gives it an empty default. */
  intended?: boolean;
  /** A target's command may still write it to an env file. */
  awaitsFile?: boolean;
}

/** Told apart by `type`. A plug-in's target has only the common fields, as far as Verdict itself reads it. */
export type Target = BuiltInTarget;

export interface TargetBase {
  name: string;
  type: string;
  /** Empty when there is none. An HTTP URL has no final slash; its user and password have become `auth`. */
  url: string;
  /** Why the target cannot be used, by what it stops: every test, those that are not anonymous, signed-in pages. */
  lacks: { anything?: Lack; credentials?: Lack; signIn?: Lack };
  /** What `${TARGET.KEY}` reads. Those from the env file become secrets when they are read. `text` is a number's spelling. */
  values: Map<string, { value: unknown; secret: boolean; text?: string }>;
  /** Why a key that the description names has no value. `*` stands for every key of an env file. */
  unset: Map<string, Pick<Lack, 'reason' | 'intended'>>;
  /** An absolute path, and what the target was made from, so that it can be made again once a command has written the file. */
  envFile?: { path: string; description: TargetDescription; url?: string };
  /** With names in lower case. */
  headers: Record<string, string>;
  /** Each header as it is written, and `auth` under `authorization`. That tells which of its keys a header reads. */
  writtenHeaders?: Record<string, unknown>;
  /** The headers that `anonymous` drops. */
  secretHeaders: string[];
  auth?: Auth;
  /** PEM text. */
  tls?: { ca?: string; cert?: string; key?: string };
  concurrency?: number;
  /** The absolute path of a JavaScript module that it has in place of a URL. */
  module?: string;

  healthCheck?: string;
  readyTimeoutMs?: number;
  setup?: string;
  start?: string;
  teardown?: string;
}
