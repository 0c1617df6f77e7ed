plan: repair-path
nodes:
  # A refused output goes back to its own node, with the reason in `feedback`.
  name:
    tool: slug
    args: {text: Second Try, feedback: "${{ feedback }}"}
    verify: '!output.contains(" ")'
    repairs: 1
  # A failure takes its drawn edge.
  translate: {tool: translate, args: {text: "${{ nodes.name }}", language: Latin}}
  keep: {value: "${{ nodes.name }}"}
flow: |
  START -> name -> translate -> END
  translate ?error-> keep -> END
