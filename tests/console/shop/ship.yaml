plan: ship-order
nodes:
  send: {tool: ship, args: {order_id: "${{ input.order_id }}"}}
output: "${{ nodes.send }}"
