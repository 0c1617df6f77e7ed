// One node of a diagram, or one group of nodes.

import { awaited, between, count, duration, plural, words } from "../format";
import { EffectClass, Icon, look, State, tally } from "../parts/badges";
import { Text } from "../parts/values";
import type { OutlineNode, Task } from "../replies";
import type { Box } from "./fold";

export const sizeOf = ({ nodes: [node] }: Box) =>
  node!.kind === "end" ? { width: 56, height: 26 } : { width: 216, height: 52 };

/** `tasks` are the latest of each of its nodes, and `items` the children of a map. A plan has neither. */
export function BoxFace({ box, tasks, items }: { box: Box; tasks?: Task[]; items: Task[] }) {
  const node = box.nodes[0]!;
  const several = box.nodes.length > 1;
  const task = several ? undefined : tasks?.[0];
  const round = task?.path.match(/#(\d+)$/)?.[1];
  const alike = box.nodes.every((each) => doing(each) === doing(node));
  const parts = several ? (tasks ?? []) : items;
  const done = parts.filter(({ state }) => state === "succeeded").length;
  return (
    <>
      <span class="line">
        <strong>
          <Text of={box.title} />
          {several && !tasks && <span class="muted"> ×{count(box.nodes.length)}</span>}
          {round && <span class="muted"> #{round}</span>}
        </strong>
        {tasks ? (
          <Standing state={leading(tasks)} task={task} />
        ) : (
          <span class="muted">{!several && limits(node)}</span>
        )}
      </span>
      <span class="line">
        <span class="muted">
          {parts.length ? (
            `${count(done)} of ${count(parts.length)} done`
          ) : (
            <Text of={alike ? doing(node) : "mixed"} />
          )}
        </span>
        <EffectClass effect={strictest(box.nodes)} />
      </span>
      {parts.length > 0 && (
        <span class="progress">
          {tally(parts).map(([state, number]) => (
            <span class={look(state).tone} style={{ flexGrow: number }} />
          ))}
        </span>
      )}
    </>
  );
}

function Standing({ state, task }: { state: string; task?: Task }) {
  if (task?.on === "approval") return <State state="approval" plain />;
  if (state !== "succeeded" || !task?.started_at)
    return (
      <span title={task?.on ? `Waits for ${awaited(task.on)}` : undefined}>
        <State state={state} plain />
      </span>
    );
  return (
    <span class="mark good">
      <Icon shape="tick" />
      <span class="spoken">succeeded in</span> {duration(between(task.started_at, task.ended_at))}
    </span>
  );
}

const URGENCY =
  "unknown blocked failed running waiting ready pending compensated cancelled succeeded skipped".split(" ");

/** The state that matters most among several. */
export const leading = (tasks: Task[]) =>
  URGENCY.find((state) => tasks.some((task) => task.state === state)) ?? "pending";

export const byUrgency = (a: { state: string }, b: { state: string }) =>
  URGENCY.indexOf(a.state) - URGENCY.indexOf(b.state);

function strictest(nodes: OutlineNode[]) {
  const within = (node: OutlineNode): (string | null)[] => [
    node.effect,
    ...[...(node.nodes ?? []), ...(node.do ? [node.do] : [])].flatMap(within),
  ];
  const effects = new Set(nodes.flatMap(within));
  return (
    (["destructive", "reversible", "idempotent", "read_only"] as const).find((each) => effects.has(each)) ??
    null
  );
}

export function doing(node: OutlineNode): string {
  if (node.do) return `map · ${doing(node.do)}`;
  if (node.nodes) return plural(node.nodes.length, "node");
  return node.tool ?? [node.kind, node.plan ?? node.signal ?? node.model].filter(Boolean).join(" · ");
}

function limits({ bounds, gates, join }: OutlineNode): string {
  if (gates.includes("approval")) return "needs approval";
  const bound = ["max_rounds", "max_items", "max_turns"].find((name) => name in bounds);
  if (bound) return `≤ ${plural(bounds[bound]!, bound.slice(4, -1))}`;
  return join === "all" ? "" : `join ${words(join)}`;
}
