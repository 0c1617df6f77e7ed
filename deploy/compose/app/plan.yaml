plan: stocktake
nodes:
  measured:
    tool: measure
    args: {shelf: north}
  recorded:
    after: [measured]
    tool: record
    args: {shelf: north, count: "${{ nodes.measured }}"}
output: "${{ nodes.recorded }}"
