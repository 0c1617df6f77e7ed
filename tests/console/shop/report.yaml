plan: write-report
nodes:
  outline: {value: [costs, risks]}
  write:
    map:
      over: "${{ nodes.outline }}"
      max_items: 5
      do:
        graph:
          nodes:
            draft: {tool: search_policy, args: {topic: "${{ item }}"}, max_rounds: 3}
            review: {value: "${{ round }}", route: 'output < 2 ? "fail" : "pass"'}
          flow: |
            START -> draft
            draft -> review
            review ?fail-> draft
            review ?pass-> END
  publish: {wait: {signal: go}}
flow: |
  START -> outline
  outline -> write
  write -> publish
output: "${{ nodes.publish }}"
