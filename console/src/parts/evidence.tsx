// What guards, contracts and verifiers said.

import type { Evidence } from "../replies";
import { State } from "./badges";
import { Text, Value } from "./values";

export function Checks({ of }: { of: Evidence[] }) {
  return (
    <ul class="entries">
      {of.map((each) => (
        <li>
          <div class="row">
            <State state={each.passed ? "passed" : "denied"} plain />
            <span class="muted">{each.kind}</span>
            <code>
              <Text of={each.check} />
            </code>
          </div>
          {each.reason && <Text of={each.reason} />}
          {each.evidence !== null && <Value of={each.evidence} />}
        </li>
      ))}
    </ul>
  );
}
