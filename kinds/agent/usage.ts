export interface Usage {
  inputTokens?: number;
  outputTokens?: number;
  totalTokens?: number;
}

export const countIn = (value: unknown) =>
  typeof value === 'number' && Number.isInteger(value) && value >= 0 ? value : undefined;

/** A count that is not reported stays out, so that it cannot satisfy an upper limit. */
export function usageOf(input: unknown, output: unknown, total?: unknown): Usage | undefined {
  const [inputTokens, outputTokens] = [countIn(input), countIn(output)];
  const sum = inputTokens === undefined || outputTokens === undefined ? undefined : inputTokens + outputTokens;
  const counts = Object.entries({ inputTokens, outputTokens, totalTokens: countIn(total) || sum });
  // Servers that do not count send zeros.
  if (!counts.some(([, count]) => count)) return undefined;
  return Object.fromEntries(counts.filter(([, count]) => count !== undefined));
}
