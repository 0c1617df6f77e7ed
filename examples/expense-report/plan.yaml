plan: expense-report
input:
  type: object
  required: [lines]
  properties:
    lines: &lines
      type: array
      minItems: 1
      items:
        type: object
        required: [receipt, cents]
        properties: {receipt: {type: string}, cents: {type: integer, minimum: 1}}
    inject_faults: {type: boolean}
nodes:
  draft:
    tool: save_draft
    args: {lines: "${{ has(last.revise) ? last.revise : input.lines }}"}
    status: draft
    max_rounds: 3

  submit:
    tool: notify
    args: {to: manager, text: A report waits for you., fault: &fault "${{ input.?inject_faults.orValue(false) }}"}
    route: 'nodes.draft.lines.exists(line, line.cents > 50000) ? "anomaly" : "usual"'
    status: submitted

  explain:
    agent:
      system: Explain to a manager, in one sentence, why this report has a line over 500 dollars.
      prompt: "${{ nodes.draft.lines }}"
      tools: [{tool: read_receipt, args: {fault: *fault}}]
      max_turns: 3
      max_tokens: 12000

  # The manager decides, with or without an explanation.
  review:
    join: any
    approval:
      role: manager
      subject: {report: "${{ nodes.draft }}", explanation: "${{ nodes.?explain.orValue(null) }}"}

  return: {tool: notify, args: {to: employee, text: Your report was returned.}, status: draft}
  revise: {wait: {signal: revised, schema: *lines}, timeout: 30d, route: '"again"'}
  reject: {tool: notify, args: {to: employee, text: Your report was rejected.}, status: rejected}
  approve: {tool: notify, args: {to: employee, text: Your report was approved.}, status: approved}
  pay: {tool: pay, args: {cents: "${{ nodes.draft.cents }}", fault: *fault}, status: paid}

flow: |
  START -> draft -> submit
  submit ?usual-> review
  submit ?anomaly-> explain -> review
  explain ?exhausted-> review
  explain ?error-> review
  explain ?timeout-> review
  review ?returned-> return -> revise
  revise ?again-> draft
  review ?rejected-> reject -> END
  review -> approve -> pay -> END
output: {paid_cents: "${{ has(nodes.pay) ? nodes.pay.cents : 0 }}"}
