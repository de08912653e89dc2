/** The pause that a `Retry-After` header asks for, as a number of seconds or a date. */
export function retryAfterMs(header: unknown, longestMs: number): number | undefined {
  const ms = 1000 * Number(header) || Date.parse(String(header)) - Date.now();
  return ms > 0 ? Math.min(ms, longestMs) : undefined;
}
