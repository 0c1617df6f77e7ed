// The diagram of one scope: boxes are links, and edges are drawn behind them.

import { useEffect, useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { clip, count } from "../format";
import { look } from "../parts/badges";
import { Empty, Notice } from "../parts/frame";
import { revealed, Text } from "../parts/values";
import type { Outline, Scope, Task } from "../replies";
import { amended, parameter } from "../route";
import { BoxFace, leading, sizeOf } from "./box";
import { fold, type Box, type Folded, type Link } from "./fold";
import type { Placed, Point, Unplaced } from "./layout";
import { drawable, instances, scopeAt, takes } from "./outline";

const [SMALLEST, SMALLEST_FIT, LARGEST] = [0.2, 0.6, 2];
const NOTHING: Scope = { nodes: [], edges: [] };

/** The scope that the address names, folded. */
export function useFolded(outline: Outline | undefined): Folded {
  const scope = parameter("scope");
  return useMemo(() => fold(drawable((outline && scopeAt(outline, scope)) ?? NOTHING)), [outline, scope]);
}

export function Diagram({ folded, tasks }: { folded: Folded; tasks?: Task[] }) {
  const scope = parameter("scope");
  const placed = usePlaces(folded);
  const frame = useRef<HTMLDivElement>(null);
  const [room, setRoom] = useState(0);
  const [chosen, setZoom] = useState<number>();
  useLayoutEffect(() => {
    const observer = new ResizeObserver(() => setRoom(frame.current?.offsetWidth ?? 0));
    observer.observe(frame.current!);
    return () => observer.disconnect();
  }, []);
  const ready = typeof placed === "object" && folded.boxes.length > 0;
  const zoom = chosen ?? (ready ? Math.max(SMALLEST_FIT, Math.min(1, (room - 16) / placed.width)) : 1);
  const total = folded.boxes.reduce((sum, box) => sum + box.nodes.length, 0);
  useLayoutEffect(() => {
    const view = frame.current!;
    view.scrollLeft = (view.scrollWidth - view.clientWidth) / 2;
  }, [placed, zoom]);
  function fit() {
    if (ready) setZoom(Math.min(1, (room - 16) / placed.width, frame.current!.clientHeight / placed.height));
  }

  return (
    <section class="card diagram" aria-label="Graph">
      <header>
        <Trail scope={scope} />
        <div class="row">
          {total > folded.boxes.length && (
            <span class="muted">{count(total)} nodes, with like ones grouped</span>
          )}
          <button aria-label="Zoom out" onClick={() => setZoom(Math.max(SMALLEST, zoom / 1.25))}>
            −
          </button>
          <button aria-label="Zoom in" onClick={() => setZoom(Math.min(LARGEST, zoom * 1.25))}>
            +
          </button>
          <button onClick={fit}>Fit</button>
        </div>
      </header>
      <div class="canvas" ref={frame} onPointerMove={drag}>
        {!folded.boxes.length && (
          <Empty title="There is no graph here">Go back to the whole plan, above.</Empty>
        )}
        {placed === "placing" && <p class="empty loading">Laying out…</p>}
        {placed === "failed" && <Notice tone="bad">The graph could not be laid out. Reload the page.</Notice>}
        {ready && (
          <div
            class="sheet"
            style={{ width: `${placed.width * zoom}px`, height: `${placed.height * zoom}px` }}
          >
            <div style={{ transform: `scale(${zoom})` }}>
              <Drawing folded={folded} placed={placed} tasks={tasks} scope={scope} />
            </div>
          </div>
        )}
      </div>
      <footer>
        {tasks && <Key kind="taken" says="taken" />}
        <Key kind="edge" says={tasks ? "not taken" : "edge"} />
        <Key kind="failure" says="on failure" />
        <Key kind="read" says="reads its output" />
      </footer>
    </section>
  );
}

function Drawing({
  folded,
  placed,
  tasks,
  scope,
}: {
  folded: Folded;
  placed: Placed;
  tasks?: Task[];
  scope: string;
}) {
  const rounds = useMemo(() => instances(tasks ?? [], scope), [tasks, scope]);
  const latest = (box: Box) => box.nodes.flatMap(({ name }) => rounds.get(name)?.slice(-1) ?? []);
  const labels = new Map<string, string[]>();
  for (const { source, label } of folded.links.flatMap((link) => link.edges))
    if (label) labels.set(source, [...(labels.get(source) ?? []), label]);
  const taken = (link: Link) =>
    link.edges.some((edge) =>
      rounds.get(edge.source)?.some((task) => takes(task, edge, labels.get(edge.source) ?? [])),
    );

  return (
    <>
      <svg width={placed.width} height={placed.height} aria-hidden="true">
        {["edge", "taken"].map((id) => (
          <marker
            id={id}
            viewBox="0 0 8 8"
            refX={7}
            refY={4}
            markerWidth={8}
            markerHeight={8}
            markerUnits="userSpaceOnUse"
            orient="auto"
          >
            <path d="M0 .5 8 4 0 7.5Z" />
          </marker>
        ))}
        {folded.links.map((link, i) => {
          const { points, x, y } = placed.links[i]!;
          return (
            <g
              class={`link ${link.edges[0]!.kind} ${taken(link) ? "taken" : ""}`}
              data-link={`${link.from} ${link.to}`}
            >
              <path d={curve(points)} marker-end={taken(link) ? "url(#taken)" : "url(#edge)"} />
              {caption(link) && (
                <text x={x} y={y}>
                  {caption(link)}
                </text>
              )}
            </g>
          );
        })}
      </svg>
      {folded.boxes
        .map((box, i) => ({ box, ...placed.boxes[i]!, ...sizeOf(box) }))
        .sort((a, b) => a.y - b.y || a.x - b.x) // the order of the Tab key
        .map(({ box, x, y, width, height }) => {
          const style = {
            left: `${x - width / 2}px`,
            top: `${y - height / 2}px`,
            width: `${width}px`,
            height: `${height}px`,
          };
          const node = box.nodes[0]!;
          if (node.kind === "end")
            return (
              <span class="end" style={style}>
                END
              </span>
            );
          const [own, several] = [latest(box), box.nodes.length > 1];
          const path = own[0]?.path ?? (scope ? `${scope}/${node.name}` : node.name);
          const state = tasks ? leading(own) : "";
          const items =
            node.do && !several ? tasks?.filter((task) => task.parent === path && task.role === "item") : [];
          return (
            <a
              key={box.id}
              class={`box is-${look(state).tone} ${state} ${several || node.do || node.nodes || node.plan ? "folded" : ""}`}
              style={style}
              title={revealed(box.title)}
              href={amended(several ? { group: box.id, task: null } : { group: null, task: path })}
              aria-current={several ? parameter("group") === box.id : parameter("task") === path}
            >
              <BoxFace box={box} tasks={tasks && own} items={items ?? []} />
            </a>
          );
        })}
    </>
  );
}

function usePlaces(folded: Folded): Placed | "placing" | "failed" {
  const [result, setResult] = useState<{ of: Folded; placed: Placed | "failed" }>();
  useEffect(() => {
    const index = new Map(folded.boxes.map(({ id }, i) => [id, i]));
    const links = folded.links.map((link) => {
      const width = 6.5 * caption(link).length;
      return { from: index.get(link.from)!, to: index.get(link.to)!, width, height: width && 12 };
    });
    const worker = new Worker("layout.js");
    worker.onmessage = ({ data }) => setResult({ of: folded, placed: data });
    worker.onerror = () => setResult({ of: folded, placed: "failed" });
    worker.postMessage({ boxes: folded.boxes.map(sizeOf), links } satisfies Unplaced);
    return () => worker.terminate();
  }, [folded]);
  return result?.of === folded ? result.placed : "placing";
}

const caption = (link: Link) =>
  revealed(clip([...new Set(link.edges.map((edge) => edge.label))].filter(Boolean).join(", "), 30));

/** Through the ends, and near the points between. */
function curve(points: Point[]): string {
  const steps = points.slice(1, -1).map(({ x, y }, i) => {
    const next = points[i + 2]!;
    const share = i + 3 === points.length ? 1 : 0.5;
    return `Q${x} ${y} ${x + (next.x - x) * share} ${y + (next.y - y) * share}`;
  });
  return `M${points[0]!.x} ${points[0]!.y}${steps.join("")}`;
}

function drag(event: PointerEvent) {
  if (event.pointerType === "mouse" && event.buttons === 1)
    (event.currentTarget as HTMLElement).scrollBy(-event.movementX, -event.movementY);
}

function Trail({ scope }: { scope: string }) {
  const parts = scope ? scope.split("/") : [];
  const steps = ["Whole plan", ...parts].map((name, i) => ({ name, path: parts.slice(0, i).join("/") }));
  return (
    <h2 class="trail">
      {steps.map(({ name, path }) =>
        path === scope ? (
          <Text of={name} />
        ) : (
          <>
            <a href={amended({ scope: path, task: null, group: null })}>
              <Text of={name} />
            </a>
            {" / "}
          </>
        ),
      )}
    </h2>
  );
}

function Key({ kind, says }: { kind: string; says: string }) {
  return (
    <span class="row">
      <svg width={24} height={6} class={`link ${kind}`} aria-hidden="true">
        <path d="M0 3h24" />
      </svg>
      {says}
    </span>
  );
}
