// Folds a graph that is too large to read, or to lay out quickly, into groups of like nodes.

import type { OutlineEdge, OutlineNode, Scope } from "../replies";

const MAX_BOXES = 120;
const MAX_CROSSED = 1200; // layers crossed by all edges together, which is what layout time grows with
const MAX_STAGES = 16;

export type Box = { id: string; title: string; nodes: OutlineNode[] };
export type Link = { from: string; to: string; edges: OutlineEdge[] };
export type Folded = { boxes: Box[]; links: Link[] };

export function fold(scope: Scope): Folded {
  const depths = depthsOf(scope);
  const depth = (name: string) => depths.get(name) ?? 0;
  const layers = scope.nodes.reduce((most, { name }) => Math.max(most, depth(name)), 0) + 1;
  const size = Math.ceil(layers / MAX_STAGES);
  const finer = [(name: string) => name, (name: string) => `${depth(name)}:${stem(name)}`];
  for (const group of finer) {
    const folded = grouped(scope, group);
    if (folded.boxes.length > MAX_BOXES) continue;
    const crossed = ({ edges: [edge] }: Link) => Math.abs(depth(edge!.target) - depth(edge!.source));
    if (folded.links.reduce((sum, link) => sum + crossed(link), 0) <= MAX_CROSSED) return folded;
  }
  return grouped(scope, (name) => `${Math.floor(depth(name) / size)}:`);
}

/** `mProject` for `mProject_ID0000017`. */
const stem = (name: string) => name.replace(/[_-]?(ID)?\d+/g, "");

function grouped({ nodes, edges }: Scope, group: (name: string) => string): Folded {
  const boxes = new Map<string, Box>();
  const links = new Map<string, Link>();
  for (const node of nodes) {
    const id = group(node.name);
    if (!boxes.has(id)) boxes.set(id, { id, title: "", nodes: [] });
    boxes.get(id)!.nodes.push(node);
  }
  for (const box of boxes.values()) {
    const [first, last] = [box.nodes[0]!.name, box.nodes.at(-1)!.name];
    box.title = first === last ? first : box.id.split(":")[1] || `${first} … ${last}`;
  }
  for (const edge of edges) {
    const [from, to] = [group(edge.source), group(edge.target)];
    const [source, target] = [boxes.get(from), boxes.get(to)];
    if (!source || !target || (from === to && source.nodes.length > 1)) continue;
    const key = `${from} ${to} ${source.nodes.length + target.nodes.length > 2 ? "" : edge.kind}`;
    if (!links.has(key)) links.set(key, { from, to, edges: [] });
    links.get(key)!.edges.push(edge);
  }
  return { boxes: [...boxes.values()], links: [...links.values()] };
}

/** The longest path to each node. */
function depthsOf({ nodes, edges }: Scope): Map<string, number> {
  const marks = new Map(nodes.map(({ name }) => [name, { depth: 0, inputs: 0, next: [] as string[] }]));
  for (const { source, target, kind } of edges) {
    if (kind === "back" || !marks.has(source) || !marks.has(target)) continue;
    marks.get(source)!.next.push(target);
    marks.get(target)!.inputs += 1;
  }
  const ready = [...marks.values()].filter((mark) => !mark.inputs);
  for (const { depth, next } of ready) {
    for (const mark of next.map((name) => marks.get(name)!)) {
      mark.depth = Math.max(mark.depth, depth + 1);
      if (!--mark.inputs) ready.push(mark);
    }
  }
  return new Map([...marks].map(([name, mark]) => [name, mark.depth]));
}
