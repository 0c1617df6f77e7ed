// One request: exactly what will be called, why it may be, and the decision.

import { useEffect } from "preact/hooks";
import { get, path, post } from "../api";
import { moment } from "../format";
import { useCaller } from "../identity";
import { isObject, stringify, type Json } from "../json";
import { useDisconnection, useLive } from "../live";
import { EffectClass, look, State } from "../parts/badges";
import { Checks } from "../parts/evidence";
import { Card, Facts, Heading, Loaded, Notice, RunLink, Table, When } from "../parts/frame";
import { Field, Order, ReasonField } from "../parts/orders";
import { hasInvisible, Names, Resources, revealed, Text, Value } from "../parts/values";
import type { Approval, ApprovalDetail, Effect, Page } from "../replies";
import { to } from "../route";

const CONSEQUENCES: Record<Effect, string> = {
  read_only: "It only reads.",
  idempotent: "It writes, and is safe to repeat.",
  reversible: "It writes, and is compensated if the run fails.",
  destructive: "It can't be undone.",
};

export function ApprovalView({ id }: { id: string }) {
  const live = useLive(id, () => get<ApprovalDetail>(path`/approvals/${id}`), {
    final: (request) => request.state !== "open",
  });
  return (
    <div class="stack narrow">
      <Loaded live={live}>{(request) => <Request request={request} />}</Loaded>
    </div>
  );
}

function Request({ request }: { request: ApprovalDetail }) {
  const open = request.state === "open";
  return (
    <>
      <Heading
        title={`Approve ${request.tool ?? request.task}`}
        above={<a href="#/">Needs attention</a>}
        beside={<State state={request.state} />}
      />
      <Facts
        inline
        of={{
          Plan: (
            <a href={to.plan(request.plan, request.version)}>
              <Text of={`${request.plan}@${request.version}`} />
            </a>
          ),
          Run: <RunLink run={request.run} task={request.task} />,
          Task: <Text of={request.task} />,
          "Started by": <Text of={request.started_by} />,
          Asked: <When at={request.requested_at} />,
        }}
      />
      {!open && <Closed request={request} />}
      {hasInvisible([request.args, request.subject, request.resources]) && (
        <Notice tone="warn">
          <strong>This request holds invisible or direction-changing characters.</strong> Each is shown as its
          code, such as <mark>U+200B</mark>. Check that they belong there.
        </Notice>
      )}
      {request.tool && (
        <Card title="The call">
          <Facts
            of={{
              Tool: <Names of={[request.tool]} />,
              Class: request.effect && (
                <span class="row">
                  <EffectClass effect={request.effect} /> {CONSEQUENCES[request.effect]}
                </span>
              ),
              Arguments: <Value of={request.args} whole />,
              Resources: <Resources of={request.resources} />,
            }}
          />
        </Card>
      )}
      {(request.subject !== null || !request.tool) && (
        <Card title="The subject">
          <Value of={request.subject} whole />
        </Card>
      )}
      {request.earlier && <Changes earlier={request.earlier} request={request} />}
      <Card title="Guards and evidence">
        {request.evidence.length ? (
          <Checks of={request.evidence} />
        ) : (
          <p class="muted">No guard or check covers this.</p>
        )}
      </Card>
      <Card>
        <Facts
          of={{
            Expires: (
              <>
                <When at={request.expires_at} /> <span class="muted">({moment(request.expires_at)})</span>
              </>
            ),
            "Roles needed": request.roles.length > 0 && <Names of={request.roles} />,
            Conditions: request.require.length > 0 && <Names of={request.require} />,
            Digest: <span class="id muted">{request.digest}</span>,
          }}
        />
      </Card>
      {/* Last, so that nobody reaches it without passing what it decides. */}
      {open && <Decision request={request} />}
    </>
  );
}

function Decision({ request }: { request: ApprovalDetail }) {
  const [caller, disconnected] = [useCaller(), useDisconnection()];
  const { id, digest, labels, effect } = request;
  const name = request.tool ?? request.task;
  if (request.refusal || !caller.has("approver"))
    return (
      <Notice tone="quiet" shape="lock">
        You can't decide this. <Text of={request.refusal} />
      </Notice>
    );
  if (disconnected)
    return <Notice tone="quiet">You can decide this once the console has reconnected.</Notice>;
  // The digest is that of the request on the screen, and the daemon refuses any other.
  return (
    <div class="buttons decision">
      <Order
        verb="Reject"
        question={`Reject ${name}?`}
        send={(field) =>
          post(path`/approvals/${id}/reject`, {
            digest,
            reason: field("reason"),
            label: field("label") || null,
          })
        }
      >
        <p>The run takes the edge drawn for a rejection. With none, it fails.</p>
        {labels.some((label) => label !== "rejected") && (
          <Field label="Edge to take">
            <select name="label">
              {[...new Set(["rejected", ...labels])].map((label) => (
                <option value={label === "rejected" ? "" : label}>{revealed(label)}</option>
              ))}
            </select>
          </Field>
        )}
        <ReasonField />
      </Order>
      <Order
        verb="Approve"
        kind="primary"
        question={`Approve ${name}?`}
        send={(field) => post(path`/approvals/${id}/approve`, { digest, reason: field("reason") })}
      >
        <p>
          You approve exactly what this page shows, as <Text of={caller.name} />.{" "}
          {effect && CONSEQUENCES[effect]}
        </p>
        <ReasonField />
      </Order>
    </div>
  );
}

function Closed({ request }: { request: ApprovalDetail }) {
  const others = useLive(request.id, () => get<Page<Approval>>("/approvals", { run: request.run }));
  const newer = others.data?.items.find((each) => each.task === request.task && each.id !== request.id);
  const { tone, shape } = look(request.state);
  useEffect(() => scrollTo(0, 0), []);
  const by = request.decided_by ? ` by ${request.decided_by}` : "";
  return (
    <Notice tone={tone === "good" ? tone : "quiet"} shape={shape}>
      <strong>
        <Text
          of={
            request.state === "expired"
              ? "This request has expired."
              : `This request was ${request.state}${by}.`
          }
        />
      </strong>{" "}
      {newer ? (
        <a href={to.approval(newer.id)}>Review the newer request</a>
      ) : (
        <a href={to.run(request.run, { task: request.task })}>Follow the run</a>
      )}
    </Notice>
  );
}

function Changes({ earlier, request }: { earlier: Approval; request: Approval }) {
  const asked = ({ tool, effect, args, resources, subject }: Approval) => ({
    tool,
    effect,
    args,
    resources,
    subject,
  });
  const rows = differences("", asked(earlier), asked(request));
  const side = (value?: Json) =>
    value === undefined ? <span class="muted">absent</span> : <Value of={value} whole />;
  return (
    <Card
      title="Since the earlier request"
      aside={<a href={to.approval(earlier.id)}>It was {earlier.state}</a>}
      flush
    >
      {rows.length ? (
        <Table label="Changes" columns={["Field", "Before", "Now"]}>
          {rows.map(([name, before, after]) => (
            <tr>
              <td>
                <Names of={[name]} />
              </td>
              <td>{side(before)}</td>
              <td>{side(after)}</td>
            </tr>
          ))}
        </Table>
      ) : (
        <p class="padded muted">
          {earlier.digest === request.digest
            ? "Nothing has changed."
            : "No field that you can see has changed."}
        </p>
      )}
    </Card>
  );
}

function differences(name: string, before?: Json, after?: Json): [string, Json?, Json?][] {
  if (!isObject(before) || !isObject(after))
    return stringify(before) === stringify(after) ? [] : [[name, before, after]];
  const [old, current] = [new Map(Object.entries(before)), new Map(Object.entries(after))];
  return [...new Set([...old.keys(), ...current.keys()])].flatMap((key) =>
    differences(name ? `${name}.${key}` : key, old.get(key), current.get(key)),
  );
}
