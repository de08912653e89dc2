import type { Target } from '../../environments/environment.ts';
import type { OpenKind } from '../kind.ts';
import { callByUrl } from './by-url.ts';
import type { EndpointSpec, EndpointsTarget } from './definition.ts';
import { HostPool } from './host-pool.ts';

export const open: OpenKind<EndpointSpec, EndpointsTarget> = ({ http, environment }) => {
  const pools = new Map<Target, HostPool>();
  return {
    async observe({ endpoint, input }, context) {
      const { target } = context;
      context.call = `${target.name} ${endpoint}`;
      context.request = { endpoint, input };
      if (!target.module) return callByUrl(http, context, endpoint, input);

      const pool = pools.get(target) ?? new HostPool(target.module, environment.variables);
      pools.set(target, pool);
      // The steps of a flow keep to one process, and so see the module's state as the last one left it.
      const lease = context.shared(
        `endpoints ${target.name}`,
        () => pool.lease(),
        (held) => held.release(),
      );
      const { payload, durationMs } = await lease.call(endpoint, input, context);
      return { subject: { ok: true, payload, durationMs }, outcome: 'ok' };
    },
    async close() {
      await Promise.all([...pools.values()].map((pool) => pool.close()));
    },
  };
};
