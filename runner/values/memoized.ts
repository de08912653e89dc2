/**
 * Remembers a function's results, and forgets them all once there are more than `most`. Nothing is remembered of a call
 * that throws. `keep` gives the copy of a key to store.
 */
export function memoized<K, V>(compute: (key: K) => V, most = 10_000, keep = (key: K) => key): (key: K) => V {
  const results = new Map<K, V>();
  return (key) => {
    let result = results.get(key);
    if (result === undefined) {
      result = compute(key);
      if (results.size > most) results.clear();
      results.set(keep(key), result);
    }
    return result;
  };
}
