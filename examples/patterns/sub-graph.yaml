plan: sub-graph
nodes:
  inline:
    graph:
      nodes:
        words: {tool: split, args: {text: plans inside plans}}
        first: {tool: shout, args: {text: "${{ nodes.words[0] }}"}}
      output: "${{ nodes.first }}"
  stored:
    plan: sequence    # its latest version, pinned when this plan is submitted
    args: {text: "${{ nodes.inline }} nest"}
output: "${{ nodes.stored }}"
