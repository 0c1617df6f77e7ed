plan: sequence
nodes:
  loud: {tool: shout, args: {text: '${{ input.?text.orValue("one step at a time") }}'}}
  words: {tool: split, args: {text: "${{ nodes.loud }}"}}
flow: START -> loud -> words -> END
output: "${{ nodes.words }}"
