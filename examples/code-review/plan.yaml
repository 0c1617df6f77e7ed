plan: code-review
input: {type: object, properties: {repository: {type: string, pattern: ^/}}}
budget: {turns: 16, tokens: 200000}
nodes:
  sample: {when: "!has(input.repository)", tool: make_sample}
  repository: {value: "${{ has(nodes.sample) ? nodes.sample : input.repository }}"}
  diff: {tool: git_diff, args: {repository: "${{ nodes.repository }}"}}

  propose:
    agent:
      system: Find the worst bug in this commit. Give the whole new content of the one file that fixes it.
      prompt: |
        ${{ nodes.diff.stdout }}
        ${{ has(last.propose) ? "Your last proposal:" : "" }} ${{ last.?propose.orValue("") }}
        ${{ last.?second.notes.orValue("") }}
        ${{ last.?tests.log.orValue("") }}
      max_turns: 2
    contract:
      type: object
      required: [finding, path, content]
      properties: {finding: {type: string}, path: {type: string}, content: {type: string}}
    max_rounds: 4

  second:
    agent:
      model: second
      system: Say whether this proposal fixes a real bug in the commit, and changes nothing else.
      prompt: "${{ nodes.diff.stdout }}\n${{ nodes.propose }}"
      max_turns: 2
    contract:
      type: object
      required: [agree, notes]
      properties: {agree: {type: boolean}, notes: {type: string}}
    route: 'output.agree ? "agree" : "object"'

  # Two models in agreement prove nothing. The tests decide.
  tests:
    tool: try_fix
    args: {repository: "${{ nodes.repository }}", path: "${{ nodes.propose.path }}", content: "${{ nodes.propose.content }}"}
    route: 'output.passed ? "pass" : "fail"'

flow: |
  diff -> propose -> second
  second ?agree-> tests
  second ?else-> propose
  tests ?fail-> propose
  tests ?pass-> END
output: {finding: "${{ nodes.propose.finding }}", patch: "${{ nodes.tests.patch }}"}
