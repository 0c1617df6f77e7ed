plan: fan-out
nodes:
  text: {value: both at once}
  loud: {tool: shout, args: {text: "${{ nodes.text }}"}}
  words: {tool: split, args: {text: "${{ nodes.text }}"}}
  both: {value: "${{ nodes.loud }} has ${{ size(nodes.words) }} words"}
flow: START -> text -> loud, words -> both -> END
output: "${{ nodes.both }}"
