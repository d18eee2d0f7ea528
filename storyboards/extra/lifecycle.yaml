# The rules compare each read with what the seller has confirmed so far. A seller may decline any
# one change, so the phases that ask for one are optional.
id: extra_lifecycle
title: A media buy from booking to cancellation
summary: Each change is read back, stale and foreign updates are refused, and cancellation is final.
track: extra
required_tools: [create_media_buy]
prerequisites: {test_kit: test_kits/extra.yaml}
context: {budget: 5000.25, higher_budget: 60000, stale_budget: 59000}
phases:
  - id: booking
    optional: true
    steps:
      - id: book
        title: Book a media buy
        task: create_media_buy
        doc_ref: /media-buy/task-reference/create_media_buy
        timeout_seconds: 5
        sample_request:
          idempotency_key: &key $generate:uuid_v4#order
          account: &account {brand: {domain: acmeoutdoor.example}, operator: pinnacle-agency.example}
          packages: &packages
            - {product_id: test-product, pricing_option_id: test-pricing, budget: $context.budget, context: {line: 1}}
          context: &context {Note: " Zoë's 広告 🏔 ", digits: "007", ratio: 0.25, flag: false, trail: [3, 1, {}]}
        if_declined: [{budget: 5000}, {budget: 1000}]
        context_outputs:
          - {name: booked, path: task_completion.media_buy_id}
          - {name: order, path: ""}
          - {name: package, path: "task_completion.packages[0].package_id"}
        validations: [{check: status_code}]

  - id: reading
    skip_if: "!context.booked"
    steps:
      - id: read
        title: It can be read by its id
        task: get_media_buys
        doc_ref: &read_page /media-buy/task-reference/get_media_buys
        sample_request: &by_id {account: *account, media_buy_ids: [$context.booked], context: *context}
        context_outputs: [{name: before, path: media_buys}]
        validations: &is_listed
          - {check: field_contains, path: "media_buys[*].media_buy_id", value: $context.booked}

      - id: report
        title: It has a delivery report, even with nothing delivered
        task: get_media_buy_delivery
        doc_ref: /media-buy/task-reference/get_media_buy_delivery
        sample_request:
          account: *account
          media_buy_ids: [$context.booked]
          status_filter: [pending_creatives, pending_start, active, paused]
          context: *context
        validations:
          - {check: status_code}

  # A seller may keep one account for all of an operator's brands, or of an agent's.
  - id: accounts
    optional: true
    skip_if: "!context.booked"
    steps:
      - id: declare
        title: Find out whether two brands get two accounts
        task: sync_accounts
        doc_ref: /accounts/tasks/sync_accounts
        sample_request:
          accounts:
            - {brand: {domain: acmeoutdoor.example}, operator: pinnacle-agency.example, billing: operator}
            - {brand: {domain: novamotors.example}, operator: pinnacle-agency.example, billing: operator}
        context_outputs: [{name: declared, path: accounts}]
        validations: [{check: status_code}]

  - id: isolation
    skip_if: >-
      !context.declared[0].account_id || !context.declared[1].account_id
      || context.declared[0].account_id == context.declared[1].account_id
      || context.declared[1].sandbox == false
    steps:
      - id: read_from_other_account
        title: Another account cannot read it
        task: get_media_buys
        doc_ref: &isolation_page /building/by-layer/L1/security#agent-and-account-isolation
        negative_path: payload_well_formed
        sample_request:
          account: &stranger {brand: {domain: novamotors.example}, operator: pinnacle-agency.example}
          media_buy_ids: [$context.booked]
        validations: &is_hidden
          - {check: refused_or_excludes, path: "media_buys[*].media_buy_id", value: $context.booked}

      - id: update_from_other_account
        title: Another account cannot change it
        task: update_media_buy
        doc_ref: *isolation_page
        expect_error: true
        negative_path: payload_well_formed
        sample_request: {account: *stranger, media_buy_id: $context.booked, paused: false}

      - id: key_on_other_account
        title: Its idempotency key does not fetch it for another account
        task: create_media_buy
        doc_ref: /building/by-layer/L1/security#idempotency
        negative_path: payload_well_formed
        sample_request:
          idempotency_key: *key
          account: *stranger
          brand: {domain: novamotors.example}
          packages: *packages
        validations: [{check: refused_or_excludes, path: media_buy_id, value: $context.booked}]

  - id: no_account
    skip_if: "!context.booked"
    steps:
      - id: read_from_unknown_account
        title: An account that does not exist cannot read it
        task: get_media_buys
        doc_ref: *isolation_page
        negative_path: payload_well_formed
        sample_request: {account: {account_id: $generate:uuid_v4}, media_buy_ids: [$context.booked]}
        validations: *is_hidden

      - id: update_without_account
        title: An update that names no account is refused
        task: update_media_buy
        doc_ref: *isolation_page
        expect_error: true
        negative_path: schema_invalid
        sample_request: {media_buy_id: $context.booked, paused: false}

  - id: changes
    optional: true
    skip_if: "!context.booked"
    steps:
      - id: raise_budget
        title: Raise its package's budget
        task: update_media_buy
        doc_ref: &update_page /media-buy/task-reference/update_media_buy
        sample_request:
          account: *account
          media_buy_id: $context.booked
          packages: [{package_id: $context.package, budget: $context.higher_budget}]
          context: *context
        if_declined: [{higher_budget: 6000, stale_budget: 5900}]
        context_outputs: [{name: raised, path: ""}]
        validations: [{check: status_code}]

      - id: extend_flight
        title: Extend its flight
        task: update_media_buy
        doc_ref: *update_page
        sample_request: {account: *account, media_buy_id: $context.booked, end_time: "2099-03-31T00:00:00Z"}
        context_outputs: [{name: extended, path: ""}]
        validations: [{check: status_code}]

      - id: add_package
        title: Add a package
        task: update_media_buy
        doc_ref: *update_page
        sample_request:
          account: *account
          media_buy_id: $context.booked
          new_packages:
            - product_id: $context.order.packages[0].product_id
              pricing_option_id: $context.order.packages[0].pricing_option_id
              budget: 60000
        validations: [{check: status_code}]

      - id: pause
        title: Pause it
        task: update_media_buy
        doc_ref: *update_page
        sample_request: {account: *account, media_buy_id: $context.booked, paused: true}
        context_outputs: [{name: paused, path: ""}]
        validations: [{check: status_code}]

  - id: after_changes
    skip_if: "!context.booked"
    steps:
      - id: read_changed
        title: It can be read after the changes, with its history and a snapshot
        task: get_media_buys
        doc_ref: *read_page
        sample_request:
          account: *account
          media_buy_ids: [$context.booked]
          include_history: 2
          include_snapshot: true
        context_outputs: [{name: after, path: media_buys}]
        validations: *is_listed

      - id: negative_budget
        title: A change to a negative budget is refused
        task: update_media_buy
        doc_ref: *update_page
        expect_error: true
        negative_path: schema_invalid
        sample_request:
          account: *account
          media_buy_id: $context.booked
          packages: [{package_id: $context.package, budget: -1}]
          context: *context
        validations: [{check: error_code}]

  # A seller who passes changes to a person may find their faults later.
  - id: bad_dates
    skip_if: "!context.extended.revision || context.extended.implementation_date == null"
    steps:
      - id: end_before_start
        title: A change that ends the flight before it starts is refused
        task: update_media_buy
        doc_ref: /media-buy/advanced-topics/sandbox
        expect_error: true
        negative_path: payload_well_formed
        sample_request: &backwards {account: *account, media_buy_id: $context.booked, end_time: "2020-01-01T00:00:00Z"}
        validations: [{check: error_code}]

  - id: bad_dates_unextended
    skip_if: "!context.booked || context.extended"
    steps:
      - id: end_before_start_unconfirmed
        title: A change that ends the flight before it starts is not confirmed
        task: update_media_buy
        doc_ref: /media-buy/advanced-topics/sandbox
        negative_path: payload_well_formed
        sample_request: *backwards
        validations: [{check: refused_or_excludes, path: media_buy_id, value: $context.booked}]

  - id: revisions
    skip_if: >-
      !context.raised || !context.before[0].revision || !context.after[0].revision
      || context.before[0].revision == context.after[0].revision
    steps:
      - id: stale_revision
        title: An update that names an earlier revision is a conflict
        task: update_media_buy
        doc_ref: *update_page
        expect_error: true
        negative_path: payload_well_formed
        sample_request:
          account: *account
          media_buy_id: $context.booked
          revision: $context.before[0].revision
          packages: [{package_id: $context.package, budget: $context.stale_budget}]
        validations: [{check: error_code, value: CONFLICT}]

  # The stale update is of a kind that the seller has taken, so only its revision can be at fault.
  - id: revisions_by_pause
    skip_if: >-
      context.raised || !context.paused || !context.before[0].revision || !context.after[0].revision
      || context.before[0].revision == context.after[0].revision
    steps:
      - id: stale_resumption
        title: A resumption that names an earlier revision is a conflict
        task: update_media_buy
        doc_ref: *update_page
        expect_error: true
        negative_path: payload_well_formed
        sample_request:
          account: *account
          media_buy_id: $context.booked
          revision: $context.before[0].revision
          paused: false
        validations: [{check: error_code, value: CONFLICT}]

  - id: resumption
    optional: true
    skip_if: "!context.booked"
    steps:
      - id: resume
        title: Resume it
        task: update_media_buy
        doc_ref: *update_page
        sample_request: &resume {account: *account, media_buy_id: $context.booked, paused: false}
        validations: [{check: status_code}]

  - id: after_resumption
    skip_if: "!context.booked"
    steps:
      - id: read_resumed
        title: Read it after the refused changes
        task: get_media_buys
        doc_ref: *read_page
        sample_request: *by_id
        validations: *is_listed

  - id: cancellation
    optional: true
    skip_if: "!context.booked"
    steps:
      - id: cancel
        title: Cancel it
        task: update_media_buy
        doc_ref: *update_page
        sample_request: {account: *account, media_buy_id: $context.booked, canceled: true}
        context_outputs: [{name: canceled, path: ""}]
        validations: [{check: status_code}]

  - id: after_cancellation
    skip_if: "!context.canceled"
    steps:
      - id: read_canceled
        title: It can still be read by its id
        task: get_media_buys
        doc_ref: *read_page
        sample_request: *by_id
        validations: *is_listed

  # The cancellation may still await approval.
  - id: finality
    skip_if: "context.canceled.media_buy_status != 'canceled' && context.canceled.status != 'canceled'"
    steps:
      - id: resume_canceled
        title: It cannot be resumed
        task: update_media_buy
        doc_ref: &states_page /media-buy/specification
        expect_error: true
        negative_path: payload_well_formed
        sample_request: *resume
        validations: [{check: error_code, value: INVALID_STATE}]

      - id: fund_canceled
        title: Its budget cannot be changed
        task: update_media_buy
        doc_ref: *states_page
        expect_error: true
        negative_path: payload_well_formed
        sample_request:
          account: *account
          media_buy_id: $context.booked
          packages: [{package_id: $context.package, budget: 80000}]
        validations: [{check: error_code, allowed_values: [INVALID_STATE, ACTION_NOT_ALLOWED]}]
