import { Agent, type ClientRequest, type OutgoingHttpHeaders, request } from 'node:http';
import type { Socket } from 'node:net';
import type { Target } from '../../../environments/environment.ts';
import { isSocks, proxyFor } from '../../../environments/http/proxy.ts';
import { MOST_HEADER_BYTES } from '../../../environments/http/reply.ts';
import { loginAt, Sockets } from '../../../environments/http/sockets.ts';

type Tls = Target['tls'];

export interface Outgoing {
  url: URL;
  /** As the browser wrote it. */
  path: string;
  method: string;
  headers: OutgoingHttpHeaders;
  tls: Tls;
}

/** A relay's requests to servers. */
export class Upstream extends Sockets {
  readonly #agents = new Map<Tls, Map<string, Agent>>();

  request({ url, path, method, headers, tls }: Outgoing, reusesConnection: boolean): ClientRequest {
    const named = url.protocol === 'http:' && !headers.upgrade ? proxyFor(url, this.variables) : undefined;
    // A SOCKS proxy only tunnels.
    const proxy = named && !isSocks(named) ? named : undefined;
    const open = () => (proxy ? this.toProxy(proxy, tls) : this.open(url, tls));
    const createConnection = (_: unknown, done: (error: Error | null, socket: Socket) => void) =>
      void open().then((socket) => done(null, socket), done as (error: Error) => void);
    const agents = this.#agents.get(tls) ?? new Map<string, Agent>();
    const agent = agents.get(url.origin) ?? Object.assign(new Agent({ keepAlive: true }), { createConnection });
    if (reusesConnection) this.#agents.set(tls, agents.set(url.origin, agent));
    return request({
      ...(reusesConnection ? { agent } : { createConnection }),
      method,
      path: proxy ? url.origin + path : path,
      headers: { ...headers, ...(proxy && loginAt(proxy)) },
      maxHeaderSize: MOST_HEADER_BYTES,
    });
  }
}
