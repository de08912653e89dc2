import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Environment } from '../../environments/environment.ts';
import { HttpClient } from '../../environments/http/client.ts';
import { Secrets } from '../../environments/secrets.ts';
import type { KindDefinition } from '../../kinds/definition.ts';
import type { Kind, RunContext } from '../../kinds/kind.ts';
import { sha256 } from '../../manifest-schema/hash.ts';
import type { AnySpec, Evidence, Test } from '../../manifest-schema/types.ts';
import { makeFolder } from '../files/folders.ts';
import type { Cancellation } from '../process/cancellation.ts';
import type { ExchangeLog } from './exchanges.ts';
import type { Outcome } from './outcome.ts';
import type { TestScope } from './test-scope.ts';

export class RunState implements RunContext {
  readonly secrets: Secrets;
  readonly http: HttpClient;
  readonly kinds = new Map<string, Kind<AnySpec>>();
  /** What each fixture that has started holds, by its name. */
  readonly fixtures = new Map<string, TestScope>();
  headed?: boolean;
  trace?: boolean;
  onHold?: (test: Test, outcome: Outcome) => void;
  /** Only where they are to be shown. */
  exchanges?: ExchangeLog;

  constructor(
    readonly runId: string,
    readonly environment: Environment,
    readonly routines: RunContext['routines'],
    readonly cancellation: Cancellation,
    readonly artifacts: string,
  ) {
    this.secrets = new Secrets(environment.secrets);
    this.http = new HttpClient(environment, this.secrets);
  }

  /** A kind that cannot be opened makes its own tests errors, and no others. */
  async open({ name, load }: KindDefinition): Promise<void> {
    try {
      this.kinds.set(name, await (await load()).open(this));
    } catch (error) {
      this.kinds.set(name, { observe: () => Promise.reject(error) });
    }
  }

  /** Names files by key and content, so that runs may share a folder and no name can hold a secret. */
  keepScreenshot(key: string, name: string, png: Uint8Array): Evidence {
    const hash = sha256(png);
    const path = join(this.artifacts, `${key.replace(/[^\w-]+/g, '-').slice(0, 80)}-${hash.slice(0, 12)}.png`);
    makeFolder(this.artifacts);
    writeFileSync(path, png);
    return { type: 'screenshot', name, path, sha256: hash };
  }

  async close(): Promise<void> {
    await Promise.allSettled([...this.kinds.values()].map((kind) => kind.close?.()));
    await this.http.close();
  }
}
