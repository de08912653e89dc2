/** Another tool's suite, as a reader of its format hands it over. Text in it is plain, and may hold references. */
import type { HttpSpec } from '../../../kinds/http/definition.ts';
import type { Assertion } from '../../../manifest-schema/types.ts';
import type { PlainRequest } from '../add/request.ts';

export interface Suite {
  /** In the order in which the other tool sends them. */
  calls: Call[];
  /** What variables hold before any call sets them. `isSecret` if the source says so. */
  values: Map<string, { value: string; isSecret?: boolean }>;
}

export interface Call {
  /** Calls share variables, cookies and their order only within a scope, such as a Hurl file. */
  scope: string;
  /** Its folder or file, which becomes its requirement. */
  group: string;
  name: string;
  /** Variables that are set before it is sent, in order. */
  sets?: [name: string, value: string][];
  request: PlainRequest;
  /** Its JSON body is a GraphQL request, so a query does not count as a write. */
  isGraphql?: boolean;
  /** Further fields of its spec, such as `poll`. */
  options?: Partial<HttpSpec>;
  /**
   * Each check that is carried over, as the assertions that it comes to. Only one whose path is a reference to one of
   * this call's captures can read the others. It is judged after the steps of its flow.
   */
  checks: Assertion[][];
  /** Assertions that stand for no check of the source, such as one that accepts any status. */
  extras?: Assertion[];
  /** Why each of the other checks is not carried over. */
  lost: string[];
  /** Paths, by the variable that they set. One that nothing reads is left out. */
  captures?: Record<string, string>;
  /** The variables that it sets in a way that is not carried over. Whatever reads them is disabled. */
  spoils?: string[];
  /** Why the request would not be the same. */
  gaps: string[];
  /** A script sends it, so it is not counted among the suite's requests. */
  isScripted?: boolean;
  /** It has been sent before, in a loop, and was counted then. */
  isRepeat?: boolean;
  /** The other tool never sends it, so no call depends on what it would do. */
  isSkipped?: boolean;
  /** It must run in one flow with the earlier calls of its scope, whatever it reads. */
  followsAll?: boolean;
}
