import { isHttp } from '../../environments/addresses.ts';
import {
  Flag,
  Json,
  ListOf,
  Name,
  ObjectOf,
  Optional,
  type Static,
  Text,
  Whole,
} from '../../manifest-schema/formats/parts.ts';
import { anonymousField, type CommonSpec, headersField } from '../../manifest-schema/formats/specs.ts';
import type { KindDefinition } from '../definition.ts';
import { callsDestructiveVerb } from '../destructive.ts';
import type { HttpTarget } from '../http/target.ts';

const spec = ObjectOf({
  path: Optional(Text("Appended to the target's URL.")),
  headers: headersField,
  protocols: Optional(ListOf(Name(), 'Subprotocols to offer. The server must choose one.')),
  send: Optional(ListOf(Json('Text is sent as typed, anything else as JSON.'), 'Sent in order, once it is open.')),
  receive: Optional(
    Whole({ minimum: 0, description: 'How many messages to wait for: 1 if the test reads messages, or else 0.' }),
  ),
  repeatable: Optional(Flag('Sending its messages again does no harm: it may be retried and polled.')),
  anonymous: anonymousField,
});
export type WebSocketSpec = Static<typeof spec> & CommonSpec;

export const websocketKind: KindDefinition<WebSocketSpec, HttpTarget> = {
  name: 'websocket',
  spec,
  subject: ['status', 'headers', 'protocol', 'messages', 'closeCode', 'closeReason', 'durationMs'],
  targetTypes: ['http'],
  load: () => import('./index.ts'),
  check({ path = '', headers = {} }, findings) {
    if (isHttp(path.replace(/^ws/i, 'http')))
      findings.report(['path'], "a path is appended to the target's URL; give the host in an http target");
    for (const name in headers)
      if (name.toLowerCase() === 'sec-websocket-protocol')
        findings.report(['headers', name], 'list subprotocols under "protocols"');
  },
  repeatable: ({ send, repeatable }) => repeatable || !send?.length,
  canPoll: true,
  filling: { path: 'path' },
  addresses: ({ path = '' }) => [{ at: [], path }],
  headers: ({ headers }) => headers,
  authoring: {
    usage: '{target, path, headers?, protocols?, send?: [text or JSON], receive: count, anonymous?, assertions}',
    summary: ({ path }) => path && `WebSocket ${path}`,
    couldChangeData: ({ path = '', send = [] }) => send.length > 0 || callsDestructiveVerb(path),
    correctable: ['path', 'headers', 'protocols', 'send'],
  },
};
