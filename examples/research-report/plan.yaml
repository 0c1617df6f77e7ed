plan: research-report
input: {type: object, properties: {topic: {type: string}}}
budget: {turns: 26, tokens: 100000}
nodes:
  topic: {value: '${{ input.?topic.orValue("When is it safe to retry a call?") }}'}

  questions:
    agent: {system: Split this topic into at most four questions., prompt: "${{ nodes.topic }}", max_turns: 2}
    contract:
      type: object
      required: [questions]
      properties: {questions: {type: array, minItems: 1, maxItems: 4, items: {type: string}}}

  notes:
    map:
      over: "${{ nodes.questions.questions }}"
      max_items: 4
      do:
        agent:
          system: Answer in one sentence from the notes, and cite the note's number as [n].
          prompt: "${{ item }}"
          tools: [search_notes]
          max_turns: 3

  archive: {tool: search_archive, args: {query: "${{ nodes.topic }}"}}

  # It goes on with the sources that answered, and `missing` names the others.
  findings:
    join: partial
    require: has(nodes.notes) || has(nodes.archive)
    value: {found: "${{ nodes.?notes.orValue([]) + nodes.?archive.orValue([]) }}", missing: "${{ missing }}"}

  write:
    agent:
      system: Write a report of one paragraph from these findings. Keep their citations.
      prompt: |
        ${{ nodes.findings.found }}
        ${{ has(last.review) ? "The editor asks: " + last.review.notes : "" }}
      max_turns: 2
    max_rounds: 3

  review:
    agent: {system: Review this report. Pass it if each claim has a citation., prompt: "${{ nodes.write }}", max_turns: 2}
    contract:
      type: object
      required: [verdict, notes]
      properties: {verdict: {enum: [pass, revise]}, notes: {type: string}}
    route: output.verdict

  # Code adds the label, so no model can leave it out.
  report:
    tool: label
    args: {text: "${{ nodes.write }}", missing: "${{ nodes.findings.missing }}"}

flow: |
  START -> topic -> questions, archive
  questions -> notes
  notes, archive -> findings -> write -> review
  review ?pass-> report -> END
  review ?else-> write
output: "${{ nodes.report }}"
