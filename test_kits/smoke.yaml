# The buyer that the smoke storyboards play. `--auth` replaces the key, which is the demo agent's.
id: smoke
name: Fernhill Cycles
description: A made-up bicycle maker, buying through a made-up agency.
sandbox: true
auth:
  api_key: demo-seller-key-0001
  probe_task: list_creatives
brand:
  house:
    domain: fernhill-cycles.example
    name: Fernhill Cycles
