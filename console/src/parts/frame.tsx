// What every view is laid out with.

import type { ComponentChildren } from "preact";
import { useEffect, useState } from "preact/hooks";
import { count, moment, relative } from "../format";
import { changed, useWindowEvent, type Live } from "../live";
import type { Time } from "../replies";
import { amended, parameter, to } from "../route";
import { Icon, type Shape, type Tone } from "./badges";
import { revealed, Text } from "./values";

type Children = { children?: ComponentChildren };
const ROWS = 100; // drawn at a time, of a list that is all in memory

export function Heading(
  props: Children & { title: string; above?: ComponentChildren; beside?: ComponentChildren },
) {
  useEffect(() => void (document.title = `${revealed(props.title)} · Interlock`), [props.title]);
  return (
    <div class="heading">
      <div>
        {props.above && <p class="above">{props.above}</p>}
        <div class="row">
          <h1>
            <Text of={props.title} />
          </h1>
          {props.beside}
        </div>
      </div>
      <div class="row">{props.children}</div>
    </div>
  );
}

export function Card(props: Children & { title?: string; aside?: ComponentChildren; flush?: boolean }) {
  return (
    <section class="card">
      {props.title && (
        <header>
          <h2>{props.title}</h2>
          {props.aside}
        </header>
      )}
      <div class={props.flush ? "" : "padded"}>{props.children}</div>
    </section>
  );
}

export function Notice({ tone, shape = "warning", children }: Children & { tone: Tone; shape?: Shape }) {
  return (
    <div class={`notice ${tone}`} role={tone === "bad" ? "alert" : "status"}>
      <Icon shape={shape} />
      <div>{children}</div>
    </div>
  );
}

export function Empty({ title, children }: Children & { title: string }) {
  return (
    <div class="empty">
      <strong>{title}</strong>
      <p>{children}</p>
    </div>
  );
}

export function Loaded<T>({ live, children }: { live: Live<T>; children: (data: T) => ComponentChildren }) {
  const { data, problem } = live;
  if (problem && !problem.passing)
    return (
      <Notice tone="bad">
        <Text of={problem.message} />{" "}
        <button class="link" onClick={changed}>
          Try again
        </button>
      </Notice>
    );
  if (data !== undefined) return <>{children(data)}</>;
  return (
    <p class="empty loading" role="status">
      {problem ? "This will load when the daemon answers." : "Loading…"}
    </p>
  );
}

/** Facts with nothing to show are left out. */
export function Facts({ of, inline }: { of: Record<string, ComponentChildren>; inline?: boolean }) {
  return (
    <dl class={inline ? "facts inline" : "facts"}>
      {Object.entries(of).map(
        ([name, value]) =>
          !!value && (
            <div key={name}>
              <dt>{name}</dt>
              <dd>{value}</dd>
            </div>
          ),
      )}
    </dl>
  );
}

/** A column whose name starts with ">" holds numbers; one with "-" has its name only read aloud. */
export function Table({ label, columns, children }: Children & { label: string; columns: string[] }) {
  return (
    <div class="scrolls" tabIndex={0} role="group" aria-label={label}>
      <table aria-label={label}>
        <thead>
          <tr>
            {columns.map((name) => (
              <th class={name[0] === ">" ? "number" : ""}>
                <span class={name[0] === "-" ? "spoken" : ""}>{name.replace(/^[>-]/, "")}</span>
              </th>
            ))}
          </tr>
        </thead>
        <tbody>{children}</tbody>
      </table>
    </div>
  );
}

/** The first rows of a long list, and a button for more. */
export function useFirst<T>(all: T[], step = ROWS): [T[], ComponentChildren] {
  const [most, setMost] = useState(step);
  const more = all.length > most && (
    <div class="pager">
      <span class="muted">
        {count(most)} of {count(all.length)}
      </span>
      <button onClick={() => setMost(most * 2)}>Show more</button>
    </div>
  );
  return [all.slice(0, most), more];
}

/** Links through a list that the daemon pages. The browser's Back goes to the page before. */
export function Pager({ next, first, onward }: { next: string | null; first: string; onward: string }) {
  if (!next && !parameter("cursor")) return null;
  return (
    <nav class="pager" aria-label="Pages">
      {parameter("cursor") && (
        <a class="button" href={amended({ cursor: null })}>
          {first}
        </a>
      )}
      {next && (
        <a class="button" href={amended({ cursor: next })}>
          {onward}
        </a>
      )}
    </nav>
  );
}

/** The first is the default. Only the chosen one is drawn, so only it loads anything. */
export function Tabs({ of }: { of: Record<string, false | (() => ComponentChildren)> }) {
  const tabs = Object.entries(of).flatMap(([name, draw]) => (draw ? [{ name, draw }] : []));
  const chosen = tabs.find(({ name }) => name.toLowerCase() === parameter("tab")) ?? tabs[0]!;
  return (
    <div class="stack">
      <nav class="tabs" aria-label="Views">
        {tabs.map(({ name }) => (
          <a href={amended({ tab: name.toLowerCase(), cursor: null })} aria-current={name === chosen.name}>
            {name}
          </a>
        ))}
      </nav>
      <div class="stack" key={chosen.name}>
        {chosen.draw()}
      </div>
    </div>
  );
}

setInterval(() => document.hidden || dispatchEvent(new Event("second")), 1000);

export function When({ at }: { at: Time }) {
  useWindowEvent("second");
  return (
    <time dateTime={at} title={moment(at)}>
      {relative(at)}
    </time>
  );
}

export function RunLink({ run, task }: { run: string; task?: string }) {
  return (
    <a class="id" href={to.run(run, { task })}>
      {run}
    </a>
  );
}

export function TaskLink({ path }: { path: string }) {
  return (
    <a href={amended({ task: path, group: null })}>
      <Text of={path} />
    </a>
  );
}
