id: extra_account_status
title: What an account's status forbids
summary: A suspended, unpaid or closed account is refused its blocked tasks, and a closed one stays closed.
track: extra
requires: [controller]
required_tools: [sync_accounts]
prerequisites: {test_kit: test_kits/extra.yaml}
phases:
  - id: declaring
    optional: true
    steps:
      - id: declare
        title: Declare an account to be closed, and another to call the controller from
        task: sync_accounts
        doc_ref: &page /accounts/overview#operations-by-account-status
        sample_request:
          accounts:
            - {<<: &doomed {brand: {domain: closing-down.example}, operator: pinnacle-agency.example}, billing: operator}
            - {<<: &keeper {brand: {domain: acmeoutdoor.example}, operator: pinnacle-agency.example}, billing: operator}
        context_outputs:
          - {name: doomed, path: "accounts[0]"}
          - {name: keeper, path: "accounts[1]"}
        validations: [{check: status_code}]

      - id: browse
        title: Find a product while the account is active
        task: get_products
        doc_ref: *page
        sample_request: {account: *doomed}
        validations: [{check: status_code}]

  # Only an account that this storyboard has just made, and that no other name leads to, is touched.
  - id: suspending
    optional: true
    skip_if: >-
      context.doomed.action != 'created' || context.doomed.status != 'active' || !context.doomed.account_id
      || context.doomed.account_id == context.keeper.account_id
    steps:
      - id: suspend
        title: Suspend the account
        <<: &forcing {task: comply_test_controller, doc_ref: *page, validations: [{check: status_code}]}
        sample_request:
          {account: *keeper, scenario: force_account_status, params: {account_id: $context.doomed.account_id, status: suspended}}
        context_outputs: [{name: suspended, path: success}]

  - id: suspended
    skip_if: "!context.suspended"
    steps:
      - id: order_suspended
        title: A suspended account cannot buy
        task: create_media_buy
        <<: &blocked
          doc_ref: *page
          expect_error: true
          negative_path: payload_well_formed
          validations: [{check: error_code, value: ACCOUNT_SUSPENDED}]
        sample_request: &order
          account: *doomed
          packages: [{product_id: test-product, pricing_option_id: test-pricing, budget: 1000}]

      - id: browse_suspended
        title: A suspended account cannot get products
        task: get_products
        <<: *blocked
        sample_request: &browsing {account: *doomed, buying_mode: brief, brief: Display advertising for outdoor equipment}

  - id: dunning
    optional: true
    skip_if: "!context.suspended"
    steps:
      - id: restore
        title: Make the account active again
        <<: *forcing
        sample_request: &activation
          {account: *keeper, scenario: force_account_status, params: {account_id: $context.doomed.account_id, status: active}}

      - id: demand_payment
        title: Make the account await payment
        <<: *forcing
        sample_request:
          {account: *keeper, scenario: force_account_status, params: {account_id: $context.doomed.account_id, status: payment_required}}
        context_outputs: [{name: unpaid, path: success}]

  - id: unpaid
    skip_if: "!context.unpaid"
    steps:
      - id: order_unpaid
        title: An account that awaits payment cannot buy
        task: create_media_buy
        <<: *blocked
        sample_request: *order
        validations: [{check: error_code, value: ACCOUNT_PAYMENT_REQUIRED}]

  - id: closing
    optional: true
    skip_if: "!context.suspended"
    steps:
      - id: settle
        title: Make the account active again
        <<: *forcing
        sample_request: *activation

      - id: close
        title: Close the account
        <<: *forcing
        sample_request:
          {account: *keeper, scenario: force_account_status, params: {account_id: $context.doomed.account_id, status: closed}}
        context_outputs: [{name: closed, path: success}]

  - id: closed
    skip_if: "!context.closed"
    steps:
      - id: order_closed
        title: A closed account cannot buy
        task: create_media_buy
        <<: *blocked
        sample_request: *order
        validations: [{check: error_code}]

      - id: reopen
        title: A closed account cannot be made active
        task: comply_test_controller
        <<: *blocked
        sample_request: *activation
        validations: [{check: error_code}]
