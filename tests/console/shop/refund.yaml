plan: refund-order
input:
  type: object
  required: [order_id]
  properties:
    order_id: {type: string, description: As on the customer's receipt.}
    cents: {type: integer, minimum: 1}
    note: {type: string}
budget: {usd: 0.50, turns: 12}
nodes:
  order:
    tool: get_order
    args: {order_id: "${{ input.order_id }}"}
  assess:
    after: [order]
    agent:
      model: default
      prompt: "Should we refund this order? ${{ nodes.order }}"
      tools: [search_policy]
      max_turns: 3
      max_tokens: 8000
    contract: {type: object, required: [refund], properties: {refund: {type: boolean}}}
    route: 'output.refund ? "refund" : "decline"'
  returns:
    after: [order]
    map:
      over: "${{ nodes.order.items }}"
      max_items: 20
      do: {tool: restock, args: {sku: "${{ item }}"}}
  pay:
    after: ["assess?refund", returns]
    tool: refund
    args:
      order_id: "${{ input.order_id }}"
      cents: "${{ has(input.cents) ? input.cents : 12900 }}"
      note: "${{ has(input.note) ? input.note : 'Arrived damaged' }}"
  decline:
    after: ["assess?decline", "pay?rejected"]
    join: any
    value: declined
  close:
    after: [pay, decline]
    join: any
    tool: close_ticket
    args: {order_id: "${{ input.order_id }}", refunded: "${{ has(nodes.pay) }}"}
output: "${{ nodes.close }}"
