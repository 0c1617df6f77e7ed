plan: map
nodes:
  words: {tool: split, args: {text: once for each word}}
  loud:
    map:
      over: "${{ nodes.words }}"
      max_items: 10
      concurrency: 2
      do: {tool: shout, args: {text: "${{ item }}"}}
output: "${{ nodes.loud }}"
