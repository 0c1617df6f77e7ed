// Forms and buttons that give the daemon an order, and say why if it refuses.

import type { ComponentChildren } from "preact";
import { useId, useLayoutEffect, useRef, useState } from "preact/hooks";
import { changed } from "../live";
import { Notice } from "./frame";
import { revealed, Text } from "./values";

export type Send = (field: (name: string) => string) => Promise<unknown>;
type Kind = "primary" | "danger" | "";

export function Form(props: {
  verb: string;
  kind?: Kind;
  send: Send;
  close?: () => void;
  children: ComponentChildren;
}) {
  const [busy, setBusy] = useState(false);
  const [refusal, setRefusal] = useState("");

  async function submit(event: Event) {
    event.preventDefault();
    if (busy) return;
    const fields = new FormData(event.currentTarget as HTMLFormElement);
    setBusy(true);
    setRefusal("");
    try {
      await props.send((name) => String(fields.get(name) ?? ""));
      props.close?.();
    } catch (error) {
      setRefusal((error as Error).message);
    }
    setBusy(false);
    changed();
  }

  return (
    <form class="stack" onSubmit={submit}>
      {props.children}
      {refusal && (
        <Notice tone="bad">
          <Text of={refusal} />
        </Notice>
      )}
      <div class="buttons">
        {props.close && (
          <button type="button" onClick={props.close}>
            Go back
          </button>
        )}
        <button class={props.kind || "primary"} aria-disabled={busy}>
          {props.verb}
        </button>
      </div>
    </form>
  );
}

type OrderProps = {
  verb: string;
  question: string;
  kind?: Kind;
  confirm?: string;
  send: Send;
  children: ComponentChildren;
};

/** A button that asks first. Its children say what will follow, and hold any fields. */
export function Order(props: OrderProps) {
  const [asking, setAsking] = useState(false);
  return (
    <>
      <button class={props.kind} onClick={() => setAsking(true)}>
        {props.verb}
      </button>
      {asking && <Question {...props} closed={() => setAsking(false)} />}
    </>
  );
}

function Question(props: OrderProps & { closed: () => void }) {
  const dialog = useRef<HTMLDialogElement>(null);
  const title = useId();
  useLayoutEffect(() => dialog.current?.showModal(), []);
  return (
    <dialog ref={dialog} aria-labelledby={title} onClose={props.closed}>
      <Form
        verb={props.confirm ?? props.verb}
        kind={props.kind}
        send={props.send}
        close={() => dialog.current?.close()}
      >
        <h2 id={title}>{revealed(props.question)}</h2>
        {props.children}
      </Form>
    </dialog>
  );
}

export function Field(props: { label: string; hint?: string; children: ComponentChildren }) {
  return (
    <label class="field">
      <span>
        <Text of={props.label} /> {props.hint && <small>{revealed(props.hint)}</small>}
      </span>
      {props.children}
    </label>
  );
}

export function ReasonField() {
  return (
    <Field label="Reason" hint="Optional. It is kept in the run's history.">
      <input name="reason" autocomplete="off" />
    </Field>
  );
}

export function JsonField({ name, label, hint }: { name: string; label: string; hint: string }) {
  return (
    <Field label={label} hint={hint}>
      <textarea name={name} rows={4} spellcheck={false} />
    </Field>
  );
}
