plan: course-builder
input: {type: object, properties: {topic: {type: string}}}
budget: {turns: 20, tokens: 100000}
nodes:
  outline:
    agent:
      system: Outline a short programming course, in at most five chapters.
      prompt: '${{ input.?topic.orValue("Python lists") }}'
      max_turns: 2
    contract:
      type: object
      required: [title, chapters]
      properties:
        title: {type: string}
        chapters: {type: array, minItems: 1, maxItems: 5, items: {type: string}}

  write:
    map:
      over: "${{ nodes.outline.chapters }}"
      as: chapter
      max_items: 5
      do:
        agent:
          system: Write one chapter in Markdown, in under 150 words, with a fenced python block and no heading.
          prompt: "${{ nodes.outline.title }}: ${{ chapter }}"
          max_turns: 2

  assemble:
    tool: assemble
    args: {title: "${{ nodes.outline.title }}", headings: "${{ nodes.outline.chapters }}", texts: "${{ nodes.write }}"}

  build:
    tool: build
    args: {text: "${{ has(last.fix) ? last.fix : nodes.assemble }}"}
    route: 'size(output.errors) == 0 ? "pass" : "fail"'
    max_rounds: 3

  fix:
    agent:
      system: Fix the errors in this course. Reply with the whole course and nothing else.
      prompt: "${{ nodes.build }}"
      max_turns: 2

  publish:
    tool: publish
    args: {text: "${{ nodes.build.text }}"}

flow: |
  START -> outline -> write -> assemble -> build
  build ?fail-> fix -> build
  build ?pass-> publish -> END
output: {file: "${{ nodes.publish }}"}
