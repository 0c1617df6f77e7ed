// The panel beside a diagram, and what it says of a node whether or not it has run.

import type { ComponentChildren } from "preact";
import { useEffect, useRef } from "preact/hooks";
import { count, duration, usd, words } from "../format";
import { EffectClass, State } from "../parts/badges";
import { Facts, TaskLink, useFirst } from "../parts/frame";
import { Names, Text } from "../parts/values";
import type { Outline, OutlineNode } from "../replies";
import { amended } from "../route";
import { doing } from "./box";
import { inside, nodeAt } from "./outline";

const TIMED = ["time", "timeout", "expires", "for"];

export function Panel({ title, children }: { title: string; children: ComponentChildren }) {
  const panel = useRef<HTMLElement>(null);
  useEffect(() => panel.current?.focus(), [title]);
  const closed = amended({ task: null, group: null });
  return (
    <section
      class="card panel"
      ref={panel}
      tabIndex={-1}
      aria-label="Details"
      onKeyDown={(event) => {
        if (event.key === "Escape" && !document.querySelector("dialog")) location.hash = closed;
      }}
    >
      <header>
        <h2>
          <Text of={title} />
        </h2>
        <a href={closed}>Close</a>
      </header>
      <div class="padded stack">{children}</div>
    </section>
  );
}

export function Part({ title, children }: { title: string; children: ComponentChildren }) {
  return (
    <div class="part">
      <h3>{title}</h3>
      {children}
    </div>
  );
}

export function OpenGraph({ outline, path }: { outline: Outline; path: string }) {
  const node = nodeAt(outline, path);
  if (!node || !inside(outline, node) || /#(cycle|plan)[^/]*$/.test(path)) return null;
  return (
    <a class="button" href={amended({ tab: null, scope: path, task: null, group: null })}>
      Open its graph
    </a>
  );
}

export function NodeFacts({ node }: { node: OutlineNode }) {
  const bound = ([name, most]: [string, number]) =>
    `${words(name)} ${(TIMED.includes(name) ? duration : name === "usd" ? usd : count)(most)}`;
  return (
    <Facts
      of={{
        Does: <Text of={doing(node)} />,
        Class: node.effect && <EffectClass effect={node.effect} />,
        "May call": !!node.tools?.length && <Names of={node.tools} />,
        Join: node.join,
        Gates: node.gates.join(", "),
        Bounds: Object.entries(node.bounds).map(bound).join(", "),
      }}
    />
  );
}

export function Members({ of }: { of: { path: string; state?: string }[] }) {
  const [shown, more] = useFirst(of, 30);
  return (
    <div>
      <ul class="members">
        {shown.map(({ path, state }) => (
          <li key={path}>
            <TaskLink path={path} />
            {state && <State state={state} plain />}
          </li>
        ))}
      </ul>
      {more}
    </div>
  );
}
