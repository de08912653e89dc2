/** The work's outcome, or the fallback's if it takes too long. A hung page or browser never answers at all. */
export async function inTime<T, F = undefined>(ms: number, work: Promise<T>, fallback?: () => F): Promise<T | F> {
  let timer: NodeJS.Timeout | undefined;
  const late = new Promise((resolve) => {
    timer = setTimeout(resolve, ms);
  });
  try {
    return await Promise.race([work, late.then(fallback ?? (() => undefined as F))]);
  } finally {
    clearTimeout(timer);
  }
}
