// Workers, queues, locks and the emergency stop.

import { get, path, post } from "../api";
import { count, words } from "../format";
import { useCaller } from "../identity";
import { useLive } from "../live";
import { EffectClass, State } from "../parts/badges";
import { Card, Empty, Heading, Loaded, RunLink, Table, useFirst, When } from "../parts/frame";
import { Order } from "../parts/orders";
import { Names, Resources, Text } from "../parts/values";
import type { EffectSwitch, Lock, Page, Queue, Worker } from "../replies";
import { to } from "../route";

const MAX_LOCKS = 1000;

export function Fleet() {
  const live = useLive("fleet", () =>
    Promise.all([
      get<Page<Worker>>("/workers"),
      get<Page<Queue>>("/queues"),
      get<Page<EffectSwitch>>("/effects"),
      get<Page<Lock>>("/locks", { limit: MAX_LOCKS }),
    ]),
  );
  return (
    <>
      <Heading title="Workers" />
      <Loaded live={live}>
        {([workers, queues, effects, locks]) => (
          <>
            <Workers workers={workers.items} />
            <div class="halves">
              <Queues queues={queues.items} />
              <Effects effects={effects.items} />
            </div>
            <Locks locks={locks.items} />
          </>
        )}
      </Loaded>
    </>
  );
}

/** The button of something that an operator turns off, and on again. */
function Switch(props: {
  route: string;
  off: boolean;
  verb: string;
  order: string;
  what: string;
  follows: string;
  danger?: boolean;
}) {
  const { route, verb, what } = props;
  if (!useCaller().has("operator")) return null;
  return props.off ? (
    <Order key="on" verb="Resume" question={`Resume ${what}?`} send={() => post(`${route}/resume`)}>
      <p>Work that was held back starts at once.</p>
    </Order>
  ) : (
    <Order
      key="off"
      verb={verb}
      kind={props.danger ? "danger" : ""}
      question={`${verb} ${what}?`}
      send={() => post(`${route}/${props.order}`)}
    >
      <p>{props.follows}</p>
    </Order>
  );
}

function Workers({ workers }: { workers: Worker[] }) {
  const columns = [
    "Worker",
    "State",
    "Queues",
    ">Tools",
    ">Runs",
    ">Calls",
    "Started",
    "Last seen",
    "-Action",
  ];
  return (
    <Card flush>
      {workers.length ? (
        <Table label="Workers" columns={columns}>
          {workers.map((worker) => (
            <tr key={worker.name}>
              <th scope="row">
                <Text of={worker.name} />
              </th>
              <td>
                <State state={worker.state} plain />
              </td>
              <td>
                <Names of={worker.queues} none="All" />
              </td>
              <td class="number" title={worker.tools.join(", ")}>
                {count(worker.tools.length)}
              </td>
              <td class="number">{count(worker.runs)}</td>
              <td class="number">
                {count(worker.calls)} <span class="muted">of {count(worker.concurrency)}</span>
              </td>
              <td class="tight">
                <When at={worker.started_at} />
              </td>
              <td class="tight">
                <When at={worker.seen_at} />
              </td>
              <td class="number">
                {worker.state !== "dead" && (
                  <Switch
                    route={path`/workers/${worker.name}`}
                    off={worker.state !== "active"}
                    verb="Drain"
                    order="drain"
                    what={worker.name}
                    follows="It finishes its calls in flight, hands its runs to other workers, and takes no more. This holds across restarts, until you resume it."
                  />
                )}
              </td>
            </tr>
          ))}
        </Table>
      ) : (
        <Empty title="No worker has joined">
          Start one with <code>interlock serve</code>.
        </Empty>
      )}
    </Card>
  );
}

function Queues({ queues }: { queues: Queue[] }) {
  return (
    <Card title="Queues" flush>
      {queues.length ? (
        <Table label="Queues" columns={["Queue", "State", ">Queued", "Oldest", "-Action"]}>
          {queues.map((queue) => (
            <tr key={queue.name}>
              <th scope="row">
                <a href={to.runs({ queue: queue.name })}>
                  <Text of={queue.name} />
                </a>
              </th>
              <td>
                <State state={queue.paused ? "paused" : "active"} plain />
              </td>
              <td class="number">{count(queue.queued)}</td>
              <td class="tight">{queue.oldest_queued_at && <When at={queue.oldest_queued_at} />}</td>
              <td class="number">
                <Switch
                  route={path`/queues/${queue.name}`}
                  off={queue.paused}
                  verb="Pause"
                  order="pause"
                  what={`the queue ${queue.name}`}
                  follows="Its new runs stay queued. Runs that have begun go on."
                />
              </td>
            </tr>
          ))}
        </Table>
      ) : (
        <Empty title="Nothing is queued">A queue appears here once a run waits in it.</Empty>
      )}
    </Card>
  );
}

function Effects({ effects }: { effects: EffectSwitch[] }) {
  return (
    <Card
      title="Emergency stop"
      aside={<span class="muted">Holds new calls of a class on every worker</span>}
      flush
    >
      <Table label="Emergency stop" columns={["Class", "New calls", "-Action"]}>
        {effects.map(({ effect, paused }) => (
          <tr key={effect}>
            <th scope="row">
              <EffectClass effect={effect} />
            </th>
            <td>{paused ? <State state="stopped" /> : "allowed"}</td>
            <td class="number">
              <Switch
                route={path`/effects/${effect}`}
                off={paused}
                verb="Stop"
                order="pause"
                what={`all ${words(effect)} calls`}
                follows="No call of this class starts on any worker until you resume it. Calls in flight finish, and runs wait."
                danger
              />
            </td>
          </tr>
        ))}
      </Table>
    </Card>
  );
}

function Locks({ locks }: { locks: Lock[] }) {
  const [shown, more] = useFirst(locks);
  const cut = locks.length >= MAX_LOCKS && <span class="muted">The first {count(MAX_LOCKS)}</span>;
  return (
    <Card title="Locks" aside={cut} flush>
      {locks.length ? (
        <Table label="Locks" columns={["Resource", "State", "Task", "Run", ">Capacity", "Since"]}>
          {shown.map((lock) => (
            <tr>
              <td>
                <Resources of={lock.resource ? [lock.resource] : []} />
              </td>
              <td>
                <State state={lock.state} plain />
              </td>
              <td>
                <Text of={lock.task} />
              </td>
              <td class="tight">
                <RunLink run={lock.run} task={lock.task} />
              </td>
              <td class="number">{lock.capacity}</td>
              <td class="tight">
                <When at={lock.since} />
              </td>
            </tr>
          ))}
        </Table>
      ) : (
        <Empty title="No resource is locked">Holders and waiters appear here while writes run.</Empty>
      )}
      {more}
    </Card>
  );
}
