// The form that starts a run, made from the plan's input schema. The daemon checks the rest of the schema.

import { useState } from "preact/hooks";
import { post } from "../api";
import { isObject, stringify, typed, type Json } from "../json";
import { Field, JsonField, Order } from "../parts/orders";
import { revealed } from "../parts/values";
import type { Plan, Run } from "../replies";
import { to } from "../route";

type Property = { name: string; schema: Record<string, Json>; required: boolean };

export function StartRun({ plan }: { plan: Plan }) {
  const properties = propertiesOf(plan.input);
  const [raw, setRaw] = useState(!properties.length);

  async function send(field: (name: string) => string) {
    const given = properties.flatMap((property, i) => {
      const text = field(`input${i}`);
      return text === "" ? [] : [[property.name, isText(property) ? text : typed(text, property.name)]];
    });
    const run = await post<Run>("/runs", {
      plan: `${plan.name}@${plan.version}`,
      input: raw ? typed(field("input"), "The input") : Object.fromEntries(given),
      key: field("key") || null,
      queue: field("queue") || null,
    });
    location.hash = to.run(run.id);
  }

  return (
    <Order
      verb="Start a run"
      confirm="Start"
      kind="primary"
      question={`Start ${plan.name}@${plan.version}`}
      send={send}
    >
      {raw ? (
        <JsonField name="input" label="Input" hint="JSON. Leave it empty for none." />
      ) : (
        properties.map((property, i) => <Control property={property} name={`input${i}`} />)
      )}
      {properties.length > 0 && (
        <label class="row">
          <input type="checkbox" checked={raw} onChange={() => setRaw(!raw)} /> Write the input as JSON
        </label>
      )}
      <details>
        <summary>Key and queue</summary>
        <div class="stack">
          <Field label="Key" hint="The same key gives the same run.">
            <input name="key" autocomplete="off" />
          </Field>
          <Field label="Queue">
            <input name="queue" placeholder="default" autocomplete="off" />
          </Field>
        </div>
      </details>
    </Order>
  );
}

function propertiesOf(input: Json): Property[] {
  if (!isObject(input) || !isObject(input.properties)) return [];
  const required = Array.isArray(input.required) ? input.required.map(String) : [];
  const schemas = new Map(Object.entries(input.properties));
  return [...new Set([...required, ...schemas.keys()])].map((name) => {
    const schema = schemas.get(name);
    return { name, schema: isObject(schema) ? schema : {}, required: required.includes(name) };
  });
}

const isText = ({ schema }: Property) => schema.type === "string" && !schema.enum;

function Control({ property, name }: { property: Property; name: string }) {
  const { schema, required } = property;
  const choices = Array.isArray(schema.enum) ? schema.enum : schema.type === "boolean" ? [true, false] : null;
  const numeric = schema.type === "integer" || schema.type === "number";
  const initial =
    schema.default === undefined ? "" : isText(property) ? String(schema.default) : stringify(schema.default);
  const json = !choices && !numeric && !isText(property);
  const hints = [!required && "Optional.", json && `JSON ${schema.type ?? "value"}.`, schema.description];
  const limit = (bound?: Json) => (typeof bound === "number" ? bound : undefined);
  const shared = { name, required, defaultValue: initial };
  return (
    <Field label={String(schema.title ?? property.name)} hint={hints.filter(Boolean).join(" ")}>
      {choices ? (
        <select name={name} required={required}>
          {!initial && <option value="" />}
          {[...new Set([...(initial ? [schema.default!] : []), ...choices])].map((choice) => (
            <option value={stringify(choice)}>
              {revealed(typeof choice === "string" ? choice : stringify(choice))}
            </option>
          ))}
        </select>
      ) : numeric ? (
        <input
          {...shared}
          type="number"
          step={schema.type === "integer" ? 1 : "any"}
          min={limit(schema.minimum)}
          max={limit(schema.maximum)}
        />
      ) : (
        <textarea
          {...shared}
          class={json ? "" : "text"}
          rows={json ? 3 : 1}
          onKeyDown={json ? undefined : submitOnEnter}
          spellcheck={false}
        />
      )}
    </Field>
  );
}

/** A text field keeps pasted lines, and Shift+Enter adds one. */
function submitOnEnter(event: KeyboardEvent) {
  if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
  event.preventDefault();
  (event.currentTarget as HTMLTextAreaElement).form?.requestSubmit();
}
