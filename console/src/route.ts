// Every view's address. They follow the `#`, so the daemon serves one page.

import { path, withQuery, type Query } from "./api";
import type { Outcome } from "./replies";

export const to = {
  runs: (query?: Query) => withQuery("#/runs", query),
  run: (id: string, query?: Query) => withQuery(path`#/runs/${id}`, query),
  plan: (name: string, version?: number, query?: Query) =>
    withQuery(path`#/plans/${version ? `${name}@${version}` : name}`, query),
  approval: (id: string) => path`#/approvals/${id}`,
  outcome: ({ run, id }: Outcome) => path`#/outcomes/${run}/${id}`,
};

export function here(): { parts: string[]; query: URLSearchParams } {
  const [address = "", ...query] = location.hash.slice(1).split("?");
  return {
    parts: address.split("/").filter(Boolean).map(decoded),
    query: new URLSearchParams(query.join("?")),
  };
}

export const parameter = (name: string) => here().query.get(name) ?? "";

/** This view's address, with some parameters changed. */
export function amended(changes: Query): string {
  return withQuery(location.hash.split("?")[0] || "#/", { ...Object.fromEntries(here().query), ...changes });
}

function decoded(part: string): string {
  try {
    return decodeURIComponent(part);
  } catch {
    return part;
  }
}
