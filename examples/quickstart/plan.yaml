plan: quickstart
nodes:
  placed:
    tool: place_orders

  # Reads run in parallel. One fails at first, and is simply retried.
  orders:
    map:
      over: "${{ nodes.placed }}"
      max_items: 2
      do: {tool: get_order, args: {order_id: "${{ item }}"}}

  # The first two refunds lock the same order, so they take turns. The third doesn't wait for them.
  refunds:
    map:
      over:
        - {order: "${{ nodes.orders[0].id }}", cents: 1000}
        - {order: "${{ nodes.orders[0].id }}", cents: 450}
        - {order: "${{ nodes.orders[1].id }}", cents: "${{ nodes.orders[1].cents }}"}
      do: {tool: refund, args: {order_id: "${{ item.order }}", cents: "${{ item.cents }}"}}

output:
  refunded_cents: "${{ sum(nodes.refunds.map(receipt, receipt.cents)) }}"
