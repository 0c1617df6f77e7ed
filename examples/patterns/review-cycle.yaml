plan: review-cycle
nodes:
  edit:
    tool: drop_last_word
    args: {text: '${{ has(last.edit) ? last.edit : "keep it short and then some" }}'}
    max_rounds: 4
  review:
    tool: split
    args: {text: "${{ nodes.edit }}"}
    route: 'size(output) <= 3 ? "pass" : "fail"'
flow: |
  START -> edit -> review
  review ?pass-> END
  review ?fail-> edit
output: "${{ nodes.edit }}"
