// A timeline's axis. An hour's wait for a person is drawn short, or it would leave no room for the calls.

import type { Track } from "../replies";

export type Period = { start: number; end: number };
export type Scale = { share: (time: number) => number; time: (share: number) => number };

const length = (periods: Period[]) => periods.reduce((sum, { start, end }) => sum + end - start, 0);

/** The periods with no call in flight that each outlast all the calls together. */
export function longWaits(tracks: Track[], seconds: number): Period[] {
  const calls = tracks.flatMap((track) => track.spans).filter(({ on }) => on === "calls");
  const idle: Period[] = [];
  let reached = 0;
  for (const { start, end } of [
    ...calls.sort((a, b) => a.start - b.start),
    { start: seconds, end: seconds },
  ]) {
    if (start > reached) idle.push({ start: reached, end: start });
    reached = Math.max(reached, end);
  }
  const busy = seconds - length(idle);
  return calls.length ? idle.filter(({ start, end }) => end - start > Math.max(busy, 1)) : [];
}

/** The `shortened` periods share half of the width equally. */
export function scaleOf(shortened: Period[], seconds: number): Scale {
  const rest = (seconds - length(shortened)) * (shortened.length ? 2 : 1) || 1;
  const [times, shares] = [[0], [0]];
  const reach = (time: number, width = (time - times.at(-1)!) / rest) => {
    times.push(time);
    shares.push(shares.at(-1)! + width);
  };
  for (const { start, end } of shortened) {
    reach(start);
    reach(end, 0.5 / shortened.length);
  }
  reach(seconds);
  return { share: (time) => along(times, shares, time), time: (share) => along(shares, times, share) };
}

function along(from: number[], to: number[], at: number): number {
  const i = from.findIndex((knot) => knot > at);
  if (i <= 0) return i ? to.at(-1)! : 0;
  return to[i - 1]! + ((at - from[i - 1]!) / (from[i]! - from[i - 1]!)) * (to[i]! - to[i - 1]!);
}
