import type { Dispatcher } from '../fleet/dispatcher.ts';
import type { Store } from '../store/store.ts';
import type { ServedProject } from './project.ts';
import type { SuiteOptions } from './run-message.ts';

export interface ServerSettings {
  /** Identifies this server among those that share its store. */
  id: string;
  store: Store;
  projects: ServedProject[];
  host: string;
  port: number;
  token?: string;
  /** Names by which it may be reached, besides loopback's and those of the environments' `statusUrl`. */
  allowedHosts: string[];
  /** Lets anyone, and any site, show the badge. */
  publicBadge?: boolean;
  /** Opens `/public` to anyone. */
  publicStatus?: boolean;
  parallelRuns: number;
  suiteOptions: SuiteOptions;
  keepMs?: number;
  fleet?: Dispatcher;
  /** Lets the page write tests to the manifests. */
  authoring?: boolean;
  log(message: string): void;
  warn(message: string): void;
}
