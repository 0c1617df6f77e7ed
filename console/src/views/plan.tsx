// One version of a plan: its diagram, its bounds beside what was measured, and how it differs from others.

import { get, path } from "../api";
import { count, duration, plural, usd } from "../format";
import { Diagram, useFolded } from "../graph/diagram";
import { nodeAt } from "../graph/outline";
import { Members, NodeFacts, OpenGraph, Panel } from "../graph/panel";
import { useCaller } from "../identity";
import { isObject, stringify } from "../json";
import { ONCE, useLive } from "../live";
import { State } from "../parts/badges";
import { Card, Empty, Facts, Heading, Loaded, Pager, Table, Tabs, useFirst, When } from "../parts/frame";
import { Text, Value } from "../parts/values";
import type { Page, Plan, PlanChange, PlanVersion, RunSummary, Stats } from "../replies";
import { amended, parameter, to } from "../route";
import { StartRun } from "./start";

const MAX_RUNS = 500; // measured
const MAX_EVENTS = 100_000; // in their histories together
const TOLD_IN_FULL = 40; // characters of values that a change's own text holds
const FIGURES = [
  ["calls", "Calls", count],
  ["turns", "Turns", count],
  ["tokens", "Tokens", count],
  ["usd", "Cost", usd],
  ["seconds", "Time", duration],
] as const;

const named = (plan: PlanVersion) => `${plan.name}@${plan.version}`;

export function PlanView({ reference }: { reference: string }) {
  const live = useLive(reference, () => get<Plan>(path`/plans/${reference}`), ONCE);
  return <Loaded live={live}>{(plan) => <Whole plan={plan} />}</Loaded>;
}

function Whole({ plan }: { plan: Plan }) {
  const caller = useCaller();
  const description = isObject(plan.document) && plan.document.description;
  return (
    <>
      <Heading
        title={plan.name}
        above={<a href="#/plans">Plans</a>}
        beside={<span class="badge quiet">version {plan.version}</span>}
      >
        <a class="button" href={to.runs({ plan: plan.name })}>
          See its runs
        </a>
        {caller.has("submitter") && <StartRun plan={plan} />}
      </Heading>
      {typeof description === "string" && <Text of={description} />}
      <Facts
        inline
        of={{
          Submitted: (
            <>
              <When at={plan.created_at} /> by <Text of={plan.author} />
            </>
          ),
          Replans: plan.parent && (
            <a href={to.plan(plan.parent)}>
              <Text of={plan.parent} />
            </a>
          ),
          Reason: plan.reason && <Text of={plan.reason} />,
          Digest: <span class="id">{plan.digest.slice(7, 19)}</span>,
        }}
      />
      <Tabs
        of={{
          Diagram: () => <Drawn plan={plan} />,
          Versions: () => <Versions plan={plan} />,
          Document: () => (
            <Card>
              <Value of={plan.document} />
            </Card>
          ),
        }}
      />
    </>
  );
}

function Drawn({ plan }: { plan: Plan }) {
  const folded = useFolded(plan.outline);
  const [chosen, scope] = [parameter("task"), parameter("scope")];
  const node = nodeAt(plan.outline, chosen);
  const group = folded.boxes.find((box) => box.id === parameter("group"));
  return (
    <div class="split">
      <Diagram key={scope} folded={folded} />
      <div class="stack">
        {group && (
          <Panel title={`${group.title}: ${plural(group.nodes.length, "node")}`}>
            <Members of={group.nodes.map(({ name }) => ({ path: scope ? `${scope}/${name}` : name }))} />
          </Panel>
        )}
        {node && (
          <Panel title={chosen}>
            <NodeFacts node={node} />
            <OpenGraph outline={plan.outline} path={chosen} />
          </Panel>
        )}
        <Bounds plan={plan} />
      </div>
    </div>
  );
}

/** The daemon replays each run that it measures, so a page view asks for the latest ones only. */
async function measure(plan: string): Promise<Stats> {
  const where = { plan, state: ["succeeded", "failed", "cancelled"] };
  const { items, next } = await get<Page<RunSummary>>("/runs", { ...where, limit: MAX_RUNS });
  let events = 0;
  const oldest = items.find((run) => (events += run.seq) > MAX_EVENTS) ?? (next ? items.at(-1) : undefined);
  const stats = await get<Stats>("/stats", { ...where, since: oldest?.created_at });
  return { ...stats, cut: stats.cut || !!oldest };
}

function Bounds({ plan }: { plan: Plan }) {
  const stats = useLive(named(plan), () => measure(named(plan)), ONCE);
  const measured = stats.data?.groups[0];
  const { unbounded, not_counted } = plan.worst_case;
  return (
    <Card title="Cost of one run" flush>
      <Table label="Cost of one run" columns={["-Figure", ">Median", ">p95", ">Worst case"]}>
        {FIGURES.map(([figure, name, show]) => {
          const [spread, worst] = [
            figure === "calls" ? undefined : measured?.[figure],
            plan.worst_case[figure],
          ];
          const costly = spread?.tail.at(-1);
          return (
            <tr>
              <th scope="row">{name}</th>
              <td class="number">{spread ? show(spread.p50) : "–"}</td>
              <td class="number">
                {spread && costly ? (
                  <a href={to.run(costly.run)} title="Open a run from the tail">
                    {show(spread.p95)}
                  </a>
                ) : spread ? (
                  show(spread.p95)
                ) : (
                  "–"
                )}
              </td>
              <td class="number">{worst === null ? "no bound" : show(worst)}</td>
            </tr>
          );
        })}
      </Table>
      <div class="padded notes">
        <Loaded live={stats}>
          {({ cut }) => (
            <p>
              {measured
                ? `Measured over ${cut ? "the newest " : ""}${plural(measured.runs, "ended run")} of this version; ${Math.round(100 * measured.accepted)}% succeeded.`
                : "Measured figures appear once a run of this version has ended."}
            </p>
          )}
        </Loaded>
        {Object.entries({ "No bound": unbounded, "Not counted": not_counted }).map(
          ([title, notes]) =>
            notes.length > 0 && (
              <p>
                <Text
                  of={`${title}: ${notes.slice(0, 5).join("; ")}${notes.length > 5 ? "; and more" : ""}.`}
                />
              </p>
            ),
        )}
      </div>
    </Card>
  );
}

function Versions({ plan }: { plan: Plan }) {
  const cursor = parameter("cursor");
  const live = useLive(
    cursor,
    () => get<Page<PlanVersion>>("/plans", { name: plan.name, cursor, limit: 20 }),
    { every: 5000 },
  );
  const against = Number(parameter("against")) || plan.version - 1;
  return (
    <div class="halves">
      <Card title="Versions" flush>
        <Loaded live={live}>
          {({ items, next }) => (
            <>
              <Table label="Versions" columns={["Version", "Author", "Submitted", "Reason", "-Compare"]}>
                {items.map((each) => (
                  <tr key={each.version} aria-current={each.version === plan.version}>
                    <th scope="row" class="tight">
                      <a href={to.plan(each.name, each.version, { tab: "versions" })}>
                        version {each.version}
                      </a>
                    </th>
                    <td class="tight">
                      <Text of={each.author} />
                    </td>
                    <td class="tight">
                      <When at={each.created_at} />
                    </td>
                    <td class="muted fills">
                      <Text of={each.reason} />
                    </td>
                    <td class="number">
                      {each.version === plan.version ? (
                        "this one"
                      ) : (
                        <a href={amended({ against: each.version })}>Compare</a>
                      )}
                    </td>
                  </tr>
                ))}
              </Table>
              <Pager next={next} first="Newest" onward="Older" />
            </>
          )}
        </Loaded>
      </Card>
      {against ? (
        <Difference
          name={plan.name}
          old={Math.min(against, plan.version)}
          newer={Math.max(against, plan.version)}
        />
      ) : (
        <Card>
          <Empty title="This is the first version">
            Submit a changed plan, or compare this with a later one.
          </Empty>
        </Card>
      )}
    </div>
  );
}

function Difference({ name, old, newer }: { name: string; old: number; newer: number }) {
  const route = path`/plans/${name}@${old}/diff/${name}@${newer}`;
  const live = useLive(route, () => get<{ changes: PlanChange[] }>(route), ONCE);
  const [changes, more] = useFirst(live.data?.changes ?? []);
  return (
    <Card title={`From version ${old} to ${newer}`} flush>
      <Loaded live={live}>
        {() => (
          <ul class="entries padded">
            {changes.map((change) => (
              <li>
                <div class="row">
                  <Text of={change.text.replace(/ \(loosens a gate\)$/, "")} />
                  {change.loosens && <State state="destructive" label="loosens a gate" />}
                </div>
                {change.kind === "changed" && stringify([change.old, change.new]).length > TOLD_IN_FULL && (
                  <Value of={{ before: change.old, after: change.new }} />
                )}
              </li>
            ))}
            {!changes.length && <li class="muted">They don't differ.</li>}
          </ul>
        )}
      </Loaded>
      {more}
    </Card>
  );
}
