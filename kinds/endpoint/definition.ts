import type { TargetBase } from '../../environments/environment.ts';
import { Flag, Json, Name, ObjectOf, Optional, type Static, Text } from '../../manifest-schema/formats/parts.ts';
import type { CommonSpec } from '../../manifest-schema/formats/specs.ts';
import type { KindDefinition, TargetDefinition } from '../definition.ts';

const spec = ObjectOf({
  endpoint: Name("The export's name, or the last part of the URL."),
  input: Optional(Json('What the endpoint is called with.')),
  repeatable: Optional(Flag('The call changes nothing, and so may be polled where its spec requires writes.')),
});
export type EndpointSpec = Static<typeof spec> & CommonSpec;

export const endpointKind: KindDefinition<EndpointSpec, EndpointsTarget> = {
  name: 'endpoint',
  spec,
  subject: ['ok', 'payload', 'error', 'durationMs'],
  targetTypes: ['endpoints'],
  defaultTarget: 'endpoints',
  load: () => import('./index.ts'),
  // There is no method to tell by, so a call counts as a write only where its own spec says that.
  repeatable: ({ repeatable, requires }) => repeatable || !requires?.includes('writes'),
  canPoll: true,
  allowError: ({ type }) => type === 'refusal',
  authoring: {
    usage: '{target, endpoint, input?, allowError?, assertions}',
    summary: ({ endpoint }) => endpoint,
    sends: ({ input }) => [{ at: ['input'], value: input }],
    correctable: ['endpoint', 'input'],
    form: {
      fields: {
        endpoint: { label: 'Endpoint', hint: 'listOrders' },
        input: { label: 'Input', syntax: 'yaml', hint: '{ status: open }' },
      },
      assertion: { path: 'ok', op: 'equals', value: 'true' },
    },
  },
};

export interface EndpointsTarget extends TargetBase {
  type: 'endpoints';
}

export const endpointsTarget: TargetDefinition<EndpointsTarget> = {
  name: 'endpoints',
  fields: ObjectOf({
    module: Optional(Text('A JavaScript module whose exports are the endpoints; relative to this file.')),
    url: Optional(Text('Endpoints are called as POST {url}/{endpoint}.')),
  }),
  schemes: ['http', 'https'],
  overHttp: true,
  // Each call to a module needs a process, so --concurrency does not raise this limit.
  concurrency: ({ module }, asked) => (module ? 8 : (asked ?? 16)),
  read: (_, { written, findings }) => findings.exactlyOne(written, ['module', 'url']),
  async contents({ module }, variables) {
    return module
      ? { title: 'Endpoints', lines: await (await import('./exports.ts')).exportsOf(module, variables) }
      : undefined;
  },
};
