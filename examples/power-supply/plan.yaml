plan: set-rail
input:
  type: object
  required: [command]
  properties:
    command: {type: string}
nodes:
  set:
    tool: send_command
    args: {command: "${{ input.command }}"}
output: "${{ nodes.set }}"
