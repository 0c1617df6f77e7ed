// Where a run's time went: each task's calls and waits, and the critical path.

import { count, duration, words } from "../format";
import { Icon, look } from "../parts/badges";
import { Card, Empty, Loaded, TaskLink, useFirst } from "../parts/frame";
import type { Explanation, Run, Track } from "../replies";
import { amended, parameter } from "../route";
import { useExplanation } from "./run-lists";
import { longWaits, scaleOf, type Period, type Scale } from "./time-scale";

const TICKS = [0, 0.25, 0.5, 0.75, 1];
const NAMED_FROM = 0.12; // of the chart's width; a shorter span has no room for its name
const KINDS: Record<string, string> = {
  calls: "call",
  approval: "person",
  operator: "person",
  resolution: "person",
  locks: "lock",
  frozen: "lock",
};
const kind = (on: string) => `span ${KINDS[on] ?? "gate"}`;

export function Timeline({ run }: { run: Run }) {
  return <Loaded live={useExplanation(run)}>{(explanation) => <Chart {...explanation} />}</Loaded>;
}

function Chart({ seconds, timeline, timeline_cut, critical_path, time_by_gate }: Explanation) {
  const only = parameter("only") === "critical";
  const critical = new Set(critical_path.map((track) => track.task));
  const [tracks, more] = useFirst(only ? critical_path : timeline);
  const idle = longWaits([...timeline, ...critical_path], seconds);
  const scale = scaleOf(parameter("scale") ? [] : idle, seconds);
  const toggle = (
    <div class="row options">
      {idle.length > 0 && <Option name="scale" value="true" label="True to scale" />}
      <Option name="only" value="critical" label="Only the critical path ◆" />
    </div>
  );
  return (
    <Card title="Timeline" aside={toggle} flush>
      <ul class="legend" aria-label="Time by gate, summed over tasks">
        {Object.entries(time_by_gate)
          .filter(([on]) => on !== "dependencies")
          .map(([on, total]) => (
            <li>
              <span class={kind(on)} /> {on === "calls" ? "in calls" : `waiting on ${words(on)}`}{" "}
              <strong>{duration(total)}</strong>
            </li>
          ))}
      </ul>
      {tracks.length ? (
        <ol class="tracks">
          <li aria-hidden="true">
            <span />
            <div class="axis">
              {TICKS.map((share) => (
                <span>{share ? duration(scale.time(share)) : "0"}</span>
              ))}
            </div>
          </li>
          {tracks.map((track) => (
            <Row track={track} scale={scale} critical={critical.has(track.task)} />
          ))}
        </ol>
      ) : (
        <Empty title="No task has begun">Each appears here as it starts.</Empty>
      )}
      {more}
      {!only && timeline_cut > 0 && (
        <p class="padded muted">
          {count(timeline_cut)} more tasks are under Tasks. The totals above include them.
        </p>
      )}
    </Card>
  );
}

function Option({ name, value, label }: { name: string; value: string; label: string }) {
  const on = parameter(name) === value;
  return (
    <label class="row">
      <input
        type="checkbox"
        checked={on}
        onChange={() => (location.hash = amended({ [name]: on ? null : value }))}
      />
      {label}
    </label>
  );
}

function Row({ track, scale, critical }: { track: Track; scale: Scale; critical: boolean }) {
  const width = ({ start, end }: Period) => scale.share(end) - scale.share(start);
  const place = (period: Period) => ({
    left: `${100 * scale.share(period.start)}%`,
    width: `${100 * width(period)}%`,
  });
  const spans = track.spans.filter(({ on }) => on !== "dependencies");
  const told = spans.map(
    ({ on, start, end }) => `${words(on === "calls" ? "call" : on)} ${duration(end - start)}`,
  );
  const { tone, shape } = look(track.state);
  return (
    <li class={critical ? "critical" : ""}>
      <span class="name">
        <span class={`mark ${tone}`} title={track.state}>
          <Icon shape={shape} />
        </span>
        <TaskLink path={track.task} />
        {critical && <span title="On the critical path">◆</span>}
      </span>
      <div class="lane" role="img" aria-label={[track.state, ...told].join(", ")}>
        <span class="extent" style={place(track)} />
        {spans.map((span, i) => (
          <span class={kind(span.on)} style={place(span)} title={told[i]}>
            {width(span) > NAMED_FROM && told[i]}
          </span>
        ))}
      </div>
      <span class="number">{duration(track.end - track.start)}</span>
    </li>
  );
}
