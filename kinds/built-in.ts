import { type AgentSpec, type AgentTarget, agentKind, agentTarget } from './agent/definition.ts';
import { type BrowserSpec, browserKind } from './browser/definition.ts';
import type { Plugin } from './definition.ts';
import { type EndpointSpec, type EndpointsTarget, endpointKind, endpointsTarget } from './endpoint/definition.ts';
import { type HttpSpec, httpKind } from './http/definition.ts';
import { type HttpTarget, httpTarget } from './http/target.ts';
import { type SqlSpec, sqlKind } from './sql/definition.ts';
import { type DatabaseTarget, drivers } from './sql/drivers.ts';
import { type WebSocketSpec, websocketKind } from './websocket/definition.ts';

/** Verdict's own kinds and target types, in the form that a plug-in has. */
export const builtInKinds = {
  kinds: [endpointKind, httpKind, sqlKind, browserKind, agentKind, websocketKind],
  targetTypes: [httpTarget, ...drivers.map(({ target }) => target), endpointsTarget, agentTarget],
} satisfies Plugin;

export type BuiltInTarget = HttpTarget | DatabaseTarget | EndpointsTarget | AgentTarget;

export interface Specs {
  endpoint: EndpointSpec;
  http: HttpSpec;
  sql: SqlSpec;
  browser: BrowserSpec;
  agent: AgentSpec;
  websocket: WebSocketSpec;
}
