export function cached<K, T>(cache: Map<K, T>, key: K, make: () => T): T {
  if (!cache.has(key)) cache.set(key, make());
  return cache.get(key) as T;
}

const MOST_MEMOIZED = 5000;

/** For a pure function of an expression, which generated CRDs repeat many times. Callers must not change the result. */
export function memoized<T>(compute: (source: string) => T): (source: string) => T {
  const cache = new Map<string, T>();
  return (source) => {
    if (cache.size >= MOST_MEMOIZED) cache.clear();
    return cached(cache, source, () => compute(source));
  };
}
