/** Resolves after a time, or as soon as the signal aborts. */
export function pause(ms: number, signal: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    const end = () => {
      clearTimeout(timer);
      signal.removeEventListener("abort", end);
      resolve();
    };
    const timer = setTimeout(end, ms);
    signal.addEventListener("abort", end);
  });
}

const longestRestMs = 5000;

/**
 * Returns a trigger for work. Runs never overlap, and one always starts after the last trigger.
 * They rest between them, and longer after a slow one, so that a large live run does not keep its server busy.
 */
export function paced(work: () => unknown, restMs: number, signal: AbortSignal): () => void {
  let wanted = false;
  let running = false;
  return async () => {
    wanted = true;
    if (running) return;
    running = true;
    try {
      while (wanted && !signal.aborted) {
        wanted = false;
        const began = performance.now();
        await work();
        await pause(Math.max(restMs, Math.min(performance.now() - began, longestRestMs)), signal);
      }
    } finally {
      running = false;
    }
  };
}
