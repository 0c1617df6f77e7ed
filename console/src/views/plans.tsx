// Stored plans, each with its latest version.

import { get } from "../api";
import { useLive } from "../live";
import { Card, Empty, Heading, Loaded, Pager, Table, When } from "../parts/frame";
import { Text } from "../parts/values";
import type { Page, PlanVersion } from "../replies";
import { parameter, to } from "../route";

export function Plans() {
  const cursor = parameter("cursor");
  const live = useLive(cursor, () => get<Page<PlanVersion>>("/plans", { cursor, limit: 200 }), {
    every: 5000,
  });
  return (
    <>
      <Heading title="Plans" beside={<span class="muted">Last changed first</span>} />
      <Loaded live={live}>
        {({ items, next }) => (
          <Card flush>
            {items.length ? (
              <Table label="Plans" columns={["Plan", ">Version", "Digest", "Author", "Submitted", "-Runs"]}>
                {items
                  .filter((plan, i) => items.findIndex(({ name }) => name === plan.name) === i)
                  .map((plan) => (
                    <tr key={plan.name}>
                      <th scope="row">
                        <a href={to.plan(plan.name)}>
                          <Text of={plan.name} />
                        </a>
                      </th>
                      <td class="number">{plan.version}</td>
                      <td class="id muted">{plan.digest.slice(7, 19)}</td>
                      <td>
                        <Text of={plan.author} />
                      </td>
                      <td class="tight">
                        <When at={plan.created_at} />
                      </td>
                      <td class="number">
                        <a href={to.runs({ plan: plan.name })}>Runs</a>
                      </td>
                    </tr>
                  ))}
              </Table>
            ) : (
              <Empty title="No plans yet">
                Store one with <code>interlock plans submit plan.yaml</code>. <code>interlock init</code>{" "}
                writes a first one.
              </Empty>
            )}
            <Pager next={next} first="Newest" onward="Older" />
          </Card>
        )}
      </Loaded>
    </>
  );
}
