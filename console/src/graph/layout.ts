// A web worker that places one diagram, so that the page stays responsive meanwhile.

import dagre from "@dagrejs/dagre";

export type Point = { x: number; y: number };
export type Size = { width: number; height: number };
export type Unplaced = { boxes: Size[]; links: (Size & { from: number; to: number })[] };
export type Placed = Size & { boxes: Point[]; links: (Point & { points: Point[] })[] };

onmessage = ({ data: { boxes, links } }: MessageEvent<Unplaced>) => {
  const graph = new dagre.graphlib.Graph({ multigraph: true });
  graph.setGraph({ nodesep: 24, edgesep: 16, ranksep: 30, marginx: 24, marginy: 20 });
  boxes.forEach((box, i) => graph.setNode(`n${i}`, box));
  links.forEach((link, i) =>
    graph.setEdge(`n${link.from}`, `n${link.to}`, Object.assign(link, { labelpos: "c" }), `e${i}`),
  );
  dagre.layout(graph); // which writes each place into the object that it was given
  const { width, height } = graph.graph();
  postMessage({ width, height, boxes, links });
};
