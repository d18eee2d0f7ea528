id: extra_audiences
title: An audience from upload to deletion
summary: Hashed members are taken, members in the clear are not, and the audience is listed until it is deleted.
track: extra
required_tools: [sync_audiences]
prerequisites: {test_kit: test_kits/extra.yaml}
phases:
  - id: upload
    optional: true
    steps:
      - id: create
        title: Upload an audience of one
        task: sync_audiences
        doc_ref: &page /media-buy/task-reference/sync_audiences
        sample_request:
          account: &account {brand: {domain: acmeoutdoor.example}, operator: pinnacle-agency.example}
          audiences:
            - audience_id: walkers
              name: Walkers
              add: [{external_id: "1", hashed_email: fd75cd80b08b43bd6142b6d4431fb44b1d294c5e464c2d1640647652a8680778}]
        context_outputs: [{name: synced, path: audiences}]
        validations: &served [{check: status_code}]

  - id: members
    skip_if: &no_audience "context.synced[0].action != 'created'"
    steps:
      - id: clear_email
        title: An email address in the clear is not taken
        task: sync_audiences
        doc_ref: /media-buy/specification
        negative_path: payload_well_formed
        sample_request:
          account: *account
          audiences: [{audience_id: walkers, add: [{external_id: "2", hashed_email: hiker@acmeoutdoor.example}]}]
        validations: &not_taken
          - {check: refused_or_excludes, path: "audiences[*].action", allowed_values: [created, updated]}

      - id: clear_phone
        title: A phone number in the clear is not taken
        task: sync_audiences
        doc_ref: /media-buy/specification
        negative_path: payload_well_formed
        sample_request:
          account: *account
          audiences: [{audience_id: walkers, add: [{external_id: "2", hashed_phone: "+12025550143"}]}]
        validations: *not_taken

      - id: discover
        title: It is listed
        severity: advisory  # the schema describes this, with no MUST
        task: sync_audiences
        doc_ref: *page
        sample_request: {account: *account}
        validations: [{check: field_contains, path: "audiences[*].audience_id", value: walkers}]

  - id: deletion
    optional: true
    skip_if: *no_audience
    steps:
      - id: delete
        title: Delete it
        task: sync_audiences
        doc_ref: *page
        sample_request: {account: *account, audiences: [{audience_id: walkers, delete: true}]}
        context_outputs: [{name: deleted, path: audiences}]
        validations: *served

  - id: after_deletion
    skip_if: "context.deleted[0].action != 'deleted'"
    steps:
      - id: discover_after
        title: It is no longer listed
        severity: advisory  # the schema describes this, with no MUST
        task: sync_audiences
        doc_ref: *page
        sample_request: {account: *account}
        validations: [{check: refused_or_excludes, path: "audiences[*].audience_id", value: walkers}]
