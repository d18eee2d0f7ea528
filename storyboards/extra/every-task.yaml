id: extra_every_task
title: The same probes on every task
summary: Each task that the agent offers gets a working request, made from its schema, and then variations of it.
track: extra
prerequisites: {test_kit: test_kits/extra.yaml}
phases:
  - id: requests
    steps:
      - id: vary
        title: a working request, and then one thing changed at a time
        task: each_task
        doc_ref: /building/by-layer/L3/error-handling
        probes:
          [retry, key_reuse, race, batch, unknown_id, no_credential, made_up_credential,
           other_account, short_key, malformed_retry, no_time_zone, other_version,
           envelope_fields, listed_values, broken_fields]

  - id: resources
    steps:
      - id: follow
        title: what it makes is read, listed, changed and ended
        task: each_task
        doc_ref: /building/verification/conformance
        probes: [life]

      # By now the lists have something in them.
      - id: walk
        title: its pages hold the whole list, and another account sees none of it
        task: each_task
        doc_ref: /building/verification/conformance
        probes: [pages, other_accounts_list]

  - id: second_principal
    steps:
      - id: intrude
        title: another principal asks for what the first has made
        task: each_task
        doc_ref: /building/by-layer/L1/security#agent-and-account-isolation
        probes: [other_principal]
