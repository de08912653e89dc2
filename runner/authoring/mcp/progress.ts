import type { RequestHandlerExtra } from '@modelcontextprotocol/sdk/shared/protocol.js';
import type { ServerNotification, ServerRequest } from '@modelcontextprotocol/sdk/types.js';

/** One call of a tool. */
export interface Call {
  signal: AbortSignal;
  /** What the next progress notification says. */
  status?: string;
}

const everyMs = 1000;

/** Sends progress while a call works, if the client asked for it. It goes by the clock, as one test may take minutes. */
export async function withProgress(
  { signal, _meta, sendNotification }: RequestHandlerExtra<ServerRequest, ServerNotification>,
  work: (call: Call) => unknown,
): Promise<unknown> {
  const call: Call = { signal };
  const progressToken = _meta?.progressToken;
  if (progressToken === undefined) return work(call);
  // The protocol wants a greater number each time, which a count of tests would not be.
  let progress = 0;
  const timer = setInterval(() => {
    const params = { progressToken, progress: ++progress, message: call.status };
    // A client that has gone is noticed when its input ends.
    sendNotification({ method: 'notifications/progress', params }).catch(() => {});
  }, everyMs);
  try {
    return await work(call);
  } finally {
    clearInterval(timer);
  }
}
