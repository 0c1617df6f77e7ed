// Keeps what a view shows up to date, by asking again while the page is visible.

import { useEffect, useRef, useState } from "preact/hooks";
import { Problem } from "./api";

const EVERY_MS = 2000;
const REST = 4; // after a slow reply, wait this many times as long, so that a console never crowds out runs

export type Live<T> = { data?: T; problem?: Problem };
type Options<T> = {
  every?: number;
  final?: (data: T) => boolean; // it can't change any more
  again?: unknown; // load at once when this changes
};

const cutOff = new Map<symbol, string>();

/** What was loaded for another `key` is never given. */
export function useLive<T>(key: string, load: (last?: T) => Promise<T>, options: Options<T> = {}): Live<T> {
  const [state, setState] = useState<Live<T> & { key?: string }>({});
  const latest = useRef({ load, options, wake: () => {} });
  Object.assign(latest.current, { load, options });

  useEffect(() => {
    const id = Symbol();
    let data: T | undefined;
    let timer = 0;
    let [stopped, busy, stale] = [false, false, false];

    async function poll() {
      stale = busy;
      if (busy || stopped) return;
      clearTimeout(timer);
      busy = true;
      const began = performance.now();
      let problem: Problem | undefined;
      try {
        data = await latest.current.load(data);
      } catch (error) {
        problem = error instanceof Problem ? error : new Problem(500, String(error));
      }
      busy = false;
      if (stopped) return;
      setState({ key, data, problem });
      report(id, problem?.passing ? problem.message : undefined);
      const { every = EVERY_MS, final } = latest.current.options;
      const done = problem ? problem.status < 500 && !problem.passing : final?.(data as T);
      const rest = problem ? EVERY_MS : Math.max(every, REST * (performance.now() - began));
      if (stale) poll();
      else if (!done) timer = setTimeout(whenVisible, rest);
    }
    const whenVisible = () => document.hidden || poll();

    latest.current.wake = poll;
    addEventListener("changed", poll);
    document.addEventListener("visibilitychange", whenVisible);
    poll();
    return () => {
      stopped = true;
      clearTimeout(timer);
      report(id, undefined);
      removeEventListener("changed", poll);
      document.removeEventListener("visibilitychange", whenVisible);
    };
  }, [key]);

  const seen = useRef(options.again);
  useEffect(() => {
    if (seen.current !== options.again) latest.current.wake();
    seen.current = options.again;
  }, [options.again]);

  return state.key === key ? state : {};
}

export const ONCE = { final: () => true };

/** Has every view load again, after an order. */
export const changed = () => dispatchEvent(new Event("changed"));

/** Why the daemon can't be reached, while it can't. */
export function useDisconnection(): string | undefined {
  useWindowEvent("connection");
  return cutOff.values().next().value;
}

export function useWindowEvent(name: string): void {
  const [, setCount] = useState(0);
  useEffect(() => {
    const redraw = () => setCount((count) => count + 1);
    addEventListener(name, redraw);
    redraw(); // it may have fired since the first drawing
    return () => removeEventListener(name, redraw);
  }, [name]);
}

function report(id: symbol, why: string | undefined) {
  if (cutOff.get(id) === why) return;
  if (why) cutOff.set(id, why);
  else cutOff.delete(id);
  dispatchEvent(new Event("connection"));
}
