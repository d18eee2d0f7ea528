id: extra_tasks
title: Polling and listing tasks
summary: A submitted task can be polled, is not seen from another account, and is completed only once.
track: extra
introduced_in: "3.1"
required_tools: [get_task_status, list_tasks]
prerequisites: {test_kit: test_kits/extra.yaml}
phases:
  # With no test controller, the later steps run if the seller itself defers the order.
  - id: forcing
    optional: true
    steps:
      - id: defer
        title: Have the next order deferred
        task: comply_test_controller
        doc_ref: &controller /building/by-layer/L3/comply-test-controller#force_task_completion
        requires_tool: create_media_buy
        sample_request:
          account: &account {brand: {domain: acmeoutdoor.example}, operator: pinnacle-agency.example}
          scenario: force_create_media_buy_arm
          params: {arm: submitted, task_id: "$generate:uuid_v4#task"}
        context_outputs: [{name: forced, path: success}]
        validations: [{check: status_code}]

  # A seller that assigns account ids takes the account from the credential.
  - id: bystanding
    requires_capability: &keyed {path: account.require_operator_auth, equals: false}
    skip_if: "!context.forced"
    steps:
      - id: order_elsewhere
        title: Another account's order does not take the forced outcome
        task: create_media_buy
        doc_ref: /building/by-layer/L3/comply-test-controller#force_create_media_buy_arm
        negative_path: payload_well_formed
        sample_request:
          account: &other {brand: {domain: novamotors.example}, operator: pinnacle-agency.example}
          packages: [{product_id: test-product, pricing_option_id: test-pricing, budget: 1000}]
        validations: [{check: refused_or_excludes, path: task_id, value: "$generate:uuid_v4#task"}]

  - id: ordering
    optional: true
    steps:
      - id: order
        title: Place an order
        task: create_media_buy
        doc_ref: &page /building/by-layer/L3/task-lifecycle
        sample_request:
          account: *account
          packages: [{product_id: test-product, pricing_option_id: test-pricing, budget: 1000}]
        context_outputs: [{name: order, path: ""}]
        validations: [{check: status_code}]

      - id: list
        title: List the account's tasks
        task: list_tasks
        doc_ref: *page
        sample_request: {account: *account, pagination: {max_results: 5}}
        validations: [{check: status_code}]

  # Some sellers defer an order only if they can report back. The name never resolves.
  - id: ordering_with_webhook
    optional: true
    skip_if: "!context.order || context.order.status == 'submitted'"
    steps:
      - id: order_with_webhook
        title: Place an order that has a webhook
        task: create_media_buy
        doc_ref: *page
        sample_request: &hooked
          account: *account
          idempotency_key: $generate:uuid_v4#hooked
          packages: [{product_id: test-product, pricing_option_id: test-pricing, budget: 1000}]
          push_notification_config: {url: "https://pinnacle-agency.example/tasks", operation_id: extra-tasks}
        context_outputs: [{name: order, path: ""}, {name: hooked, path: ""}]
        validations: [{check: status_code}]

  - id: polling
    skip_if: &not_deferred "context.order.status != 'submitted' || !context.order.task_id"
    steps:
      - id: poll
        title: The task can be polled at once
        task: get_task_status
        doc_ref: *page
        sample_request: &poll {account: *account, task_id: $context.order.task_id, include_result: true}
        validations: [{check: status_code}]

  - id: retrying
    requires_capability: {path: adcp.idempotency.supported, equals: true}
    skip_if: "context.hooked.status != 'submitted'"
    steps:
      - id: order_again
        title: A retry is told that the order is submitted, whatever has become of the task
        task: create_media_buy
        doc_ref: /building/by-layer/L1/security#idempotency
        sample_request: *hooked
        validations: [{check: field_value, path: status, value: submitted}]

  - id: elsewhere
    requires_capability: *keyed
    skip_if: *not_deferred
    steps:
      - id: poll_elsewhere
        title: Another account is told that there is no such task
        task: get_task_status
        doc_ref: *page
        expect_error: true
        negative_path: payload_well_formed
        sample_request:
          account: *other
          task_id: $context.order.task_id
        validations:
          - {check: error_code, allowed_values: [REFERENCE_NOT_FOUND, ACCOUNT_NOT_FOUND, ACCOUNT_SETUP_REQUIRED]}

      - id: list_elsewhere
        title: Another account's list leaves the task out
        task: list_tasks
        doc_ref: *page
        negative_path: payload_well_formed
        sample_request: {account: *other}
        validations: [{check: refused_or_excludes, path: "tasks[*].task_id", value: $context.order.task_id}]

  - id: misshapen
    skip_if: &not_forced "!context.forced || context.order.status != 'submitted' || !context.order.task_id"
    steps:
      - id: complete_badly
        title: The controller refuses a result that does not fit the task
        <<: &refused {task: comply_test_controller, doc_ref: *controller, expect_error: true, negative_path: schema_invalid}
        sample_request:
          account: *account
          scenario: force_task_completion
          params: {task_id: $context.order.task_id, result: {media_buy_id: 7, packages: none}}
        validations: [{check: error_code, value: INVALID_PARAMS}]

  - id: completing
    optional: true
    skip_if: *not_forced
    steps:
      - id: complete
        title: Complete the task
        task: comply_test_controller
        doc_ref: *controller
        sample_request:
          account: *account
          scenario: force_task_completion
          params:
            task_id: $context.order.task_id
            result: &result
              status: completed
              media_buy_id: $generate:uuid_v4#buy
              confirmed_at: "2025-01-01T00:00:00Z"
              revision: 1
              packages: []
        context_outputs: [{name: completed, path: success}]
        validations: [{check: status_code}]

  - id: completed
    skip_if: "!context.completed"
    steps:
      - id: poll_completed
        title: The task is now completed
        task: get_task_status
        doc_ref: *controller
        sample_request: *poll
        validations: [{check: field_value, path: status, value: completed}]

      - id: complete_again
        title: The controller refuses another result for a finished task
        <<: *refused
        negative_path: payload_well_formed
        sample_request:
          account: *account
          scenario: force_task_completion
          params: {task_id: $context.order.task_id, result: {<<: *result, revision: 2}}
        validations: [{check: error_code, value: INVALID_TRANSITION}]
