plan: support-triage
input:
  type: object
  required: [customer, message]
  properties: {customer: {type: string}, message: {type: string}}
budget: {turns: 10, tokens: 40000}
nodes:
  # The model recommends a label. Only the edges in `flow` can be taken.
  classify:
    agent: {system: Classify this support message., prompt: "${{ input.message }}", max_turns: 2}
    contract: {type: object, required: [kind], properties: {kind: {enum: [billing, technical, other]}}}
    route: output.kind

  billing:
    agent:
      system: Answer this billing question in two sentences, from the customer's invoices.
      prompt: "${{ input.message }}"
      tools: [{tool: list_invoices, args: {customer: "${{ input.customer }}"}}]    # no other customer's
      max_turns: 3

  technical:
    agent:
      system: Answer this technical question in two sentences, from the manual.
      prompt: "${{ input.message }}"
      tools: [search_manual]
      max_turns: 3

  reply: {join: any, value: "${{ has(nodes.billing) ? nodes.billing : nodes.technical }}"}

  policy:
    agent:
      system: Review this reply. It is allowed unless it promises a refund or a date.
      prompt: "${{ nodes.reply }}"
      max_turns: 2
    contract: {type: object, required: [allowed], properties: {allowed: {type: boolean}}}
    route: 'output.allowed ? "allowed" : "refused"'

  send: {tool: send_reply, args: {customer: "${{ input.customer }}", text: "${{ nodes.reply }}"}}
  hand_over: {join: any, tool: hand_over, args: {customer: "${{ input.customer }}", text: "${{ input.message }}"}}

flow: |
  START -> classify
  classify ?billing-> billing -> reply
  classify ?technical-> technical -> reply
  reply -> policy
  policy ?allowed-> send -> END
  classify, policy ?else-> hand_over -> END
  classify, billing, technical, policy ?exhausted-> hand_over
  send ?rejected-> hand_over
