// Users' text and values, shown so that nothing in them can hide or pass for something else.

import { useState } from "preact/hooks";
import { count } from "../format";
import { useCaller } from "../identity";
import { Digits, isObject, stringify, type Json } from "../json";

// Controls, format and direction marks, fillers, and every space but the plain one.
const INVISIBLE =
  /((?![ \n\t])[\p{Cc}\p{Cf}\p{Cs}\p{Co}\p{Z}\p{Default_Ignorable_Code_Point}\u2800\ufffc])/gu;
const MAX_CHARACTERS = 4000; // shown before "Show all"
const MAX_MARKS = 2000; // highlighted in one text; beyond that they are spelt out plainly

const codePoint = (character: string) =>
  `U+${character.codePointAt(0)!.toString(16).toUpperCase().padStart(4, "0")}`;

/** For where only a string will do. */
export const revealed = (text: string) => text.replace(INVISIBLE, (found) => `‹${codePoint(found)}›`);

export function hasInvisible(value: unknown): boolean {
  if (typeof value === "string") return value.search(INVISIBLE) >= 0;
  return typeof value === "object" && value !== null && Object.entries(value).flat().some(hasInvisible);
}

export function Text({ of }: { of: string | null | undefined }) {
  const pieces = (of ?? "").split(INVISIBLE);
  if (pieces.length > 2 * MAX_MARKS) return <bdi>{revealed(of!)}</bdi>;
  return <bdi>{pieces.map((piece, i) => (i % 2 ? <mark>{codePoint(piece)}</mark> : piece))}</bdi>;
}

/** With `whole`, as for anything to be approved, none of it is folded away. */
export function Value({ of, whole }: { of: Json; whole?: boolean }) {
  const [unfolded, setUnfolded] = useState(false);
  if (!useCaller().sees_values) return <p class="muted">Hidden: your role sees states, not values.</p>;
  const text = whole || unfolded ? "" : stringify(of);
  if (text.length <= MAX_CHARACTERS) return <div class="value">{tree(of)}</div>;
  return (
    <div class="value">
      <Text of={`${text.slice(0, MAX_CHARACTERS / 4)}…`} />{" "}
      <button class="link" onClick={() => setUnfolded(true)}>
        Show all {count(text.length)} characters
      </button>
    </div>
  );
}

function tree(value: Json) {
  if (typeof value === "string")
    return (
      <span class={value.includes("\n") ? "string lines" : "string"}>
        "<Text of={value} />"
      </span>
    );
  const entries = value instanceof Digits || typeof value !== "object" ? [] : Object.entries(value ?? {});
  if (!entries.length) return <span class="literal">{stringify(value)}</span>;
  return (
    <dl>
      {entries.map(([key, each]) => (
        <div
          class={
            typeof each === "object" && each && Object.keys(each).length && !(each instanceof Digits)
              ? "nested"
              : ""
          }
        >
          <dt>{isObject(value) ? <Text of={key || '""'} /> : `[${key}]`}</dt>
          <dd>{tree(each)}</dd>
        </div>
      ))}
    </dl>
  );
}

export function Names({ of, none = "None" }: { of: string[]; none?: string }) {
  if (!of.length) return <span class="muted">{none}</span>;
  return (
    <span class="names">
      {of.map((name) => (
        <code>
          <Text of={name} />
        </code>
      ))}
    </span>
  );
}

export function Resources({ of }: { of: string[] }) {
  return <Names of={of} none={useCaller().sees_values ? "None" : "Hidden from your role"} />;
}
