// From a plan's outline and a run's tasks to what one scope's diagram shows.

import type { Outline, OutlineEdge, OutlineNode, Scope, Task } from "../replies";

const END: OutlineNode = { name: "END", kind: "end", join: "any", effect: null, gates: [], bounds: {} };

/** A cycle is drawn in place, with its back edges. Every other scope is one node until it is opened. */
export function flattened(scope: Scope): Scope {
  const parts = scope.nodes.map((node) => {
    if (node.kind !== "cycle") return { nodes: [node], edges: [] };
    const round = flattened(node as Scope);
    const entered = (inner: OutlineNode) =>
      inner.name === node.entry
        ? { ...inner, join: node.join, bounds: { ...inner.bounds, ...node.bounds } }
        : inner;
    return { nodes: round.nodes.map(entered), edges: round.edges };
  });
  return {
    nodes: parts.flatMap((part) => part.nodes),
    edges: [...scope.edges, ...parts.flatMap((part) => part.edges)],
  };
}

/** As `flattened`, with END, and with a reference to a cycle drawn from its entry. */
export function drawable(scope: Scope): Scope {
  const { nodes, edges } = flattened(scope);
  return {
    nodes: edges.some((edge) => edge.target === END.name) ? [...nodes, END] : nodes,
    edges: edges.map((edge) => ({ ...edge, source: bare(edge.source), target: bare(edge.target) })),
  };
}

/** The graph inside a node: its own, a stored plan's, or that of each item of a map. */
export function inside(outline: Outline, node: OutlineNode): Scope | undefined {
  if (node.do) return inside(outline, node.do);
  return node.plan ? outline.plans[node.plan] : node.nodes && (node as Scope);
}

/** The node that a path such as `write[3]/review#2` is an instance of. A model's own steps have none. */
export function nodeAt(outline: Outline, path: string): OutlineNode | undefined {
  let scope: Scope | undefined = outline;
  let node: OutlineNode | undefined;
  for (const part of path.split("/")) {
    node = scope && flattened(scope).nodes.find(({ name }) => name === bare(part));
    for (const _ of part.includes("#cycle") ? [] : part.matchAll(/\[\d+\]/g)) node = node?.do;
    scope = node && inside(outline, node);
  }
  return node;
}

export function scopeAt(outline: Outline, path: string): Scope | undefined {
  const node = path ? nodeAt(outline, path) : undefined;
  return path ? node && inside(outline, node) : outline;
}

/** Each node's tasks in one scope, a round's after the round before. */
export function instances(tasks: Task[], scope: string): Map<string, Task[]> {
  const found = new Map<string, Task[]>();
  for (const task of tasks) {
    if (task.role !== "node" || scopeOf(task.path) !== scope) continue;
    found.set(task.node, [...(found.get(task.node) ?? []), task]);
  }
  for (const rounds of found.values())
    rounds.sort((a, b) => a.path.localeCompare(b.path, "en", { numeric: true }));
  return found;
}

export const scopeOf = (path: string) => path.slice(0, Math.max(0, path.lastIndexOf("/")));

/** Whether a task's ending takes an edge. `labels` are those drawn from its node. */
export function takes(task: Task, edge: OutlineEdge, labels: string[]): boolean {
  if (edge.kind === "read") return false;
  if (task.state === "failed") return task.label === edge.label;
  if (task.state !== "succeeded" && task.state !== "compensated") return false;
  if (edge.label === "else" && task.label) return task.label === "else" || !labels.includes(task.label);
  return !edge.label || edge.label === task.label;
}

const bare = (part: string) => part.replace(/[[#].*/, "");
