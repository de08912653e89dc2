import type { Environment } from '../../environments/environment.ts';
import { HttpClient } from '../../environments/http/client.ts';
import { Secrets } from '../../environments/secrets.ts';
import type { KindDefinition } from '../../kinds/definition.ts';
import type { Kind, RunContext } from '../../kinds/kind.ts';
import type { AnySpec, Test } from '../../manifest-schema/types.ts';
import type { Cancellation } from '../process/cancellation.ts';
import type { EvidenceFolder } from './evidence.ts';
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
    readonly evidence: EvidenceFolder,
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

  async close(): Promise<void> {
    await Promise.allSettled([...this.kinds.values()].map((kind) => kind.close?.()));
    await this.http.close();
  }
}
