plan: charge-once
nodes:
  pay:
    tool: charge
    args: {card: "4242", cents: 1999}
output: "${{ nodes.pay }}"
