import type { EventEmitter } from 'node:events';
import type { Page } from 'playwright-core';

/** Returns a function that removes every listener that a page and its context get from now on. */
export function markListeners(page: Page): () => void {
  const emitters = [page, page.context()] as unknown as EventEmitter[];
  const listenersOf = (emitter: EventEmitter) =>
    emitter.eventNames().flatMap((event) => emitter.listeners(event).map((listener) => ({ emitter, event, listener })));
  const earlier = new Set(emitters.flatMap(listenersOf).map(({ listener }) => listener));
  return () => {
    for (const { emitter, event, listener } of emitters.flatMap(listenersOf))
      if (!earlier.has(listener)) emitter.off(event, listener as () => void);
  };
}
