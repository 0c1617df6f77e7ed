plan: router
nodes:
  text:
    value: '${{ input.?text.orValue("help") }}'
    route: 'size(output) > 10 ? "long" : "short"'
  loud: {tool: shout, args: {text: "${{ nodes.text }}"}}
  cut: {tool: drop_last_word, args: {text: "${{ nodes.text }}"}}
  result: {join: any, value: "${{ has(nodes.loud) ? nodes.loud : nodes.cut }}"}
flow: |
  START -> text
  text ?short-> loud -> result
  text ?long-> cut -> result
  result -> END
output: "${{ nodes.result }}"
