plan: contract-join
input:
  type: object
  properties:
    scenario: {enum: [green, repair, budget, changed]}
nodes:
  contract:
    tool: read_contract

  client:
    tool: build_client
    args: {contract: "${{ nodes.contract }}"}
    verify: {tool: run_tests, args: {candidate: "${{ output }}"}}
    repairs: 3
    budget: {usd: 0.25}

  api:
    tool: build_api
    args: {contract: "${{ nodes.contract }}", scenario: '${{ input.?scenario.orValue("green") }}'}
    verify: {tool: run_tests, args: {candidate: "${{ output }}"}}
    repairs: 3
    budget: {usd: 0.25}

  # Two green candidates are not enough: both must be built on this run's contract.
  integrate:
    require:
      - nodes.client.contract == nodes.api.contract
      - nodes.api.contract == nodes.contract
    value: {client: "${{ nodes.client }}", api: "${{ nodes.api }}"}

  release:
    tool: release
    args: {client: "${{ nodes.integrate.client }}", api: "${{ nodes.integrate.api }}"}

flow: START -> contract -> client, api -> integrate -> release -> END
output: "${{ nodes.release }}"
