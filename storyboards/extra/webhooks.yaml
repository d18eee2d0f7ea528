# The rules of the group `webhooks` judge every delivery that these steps bring about.
id: extra_webhooks
title: Delivering webhooks
summary: A webhook echoes its registration in the mode that was asked for, stops at a final answer and follows no redirect.
track: extra
requires: [webhook_receiver]
required_tools: [create_media_buy]
prerequisites: {test_kit: test_kits/extra.yaml}
phases:
  - id: registering
    optional: true
    steps:
      - id: capabilities
        title: Learn whether the agent verifies requests
        task: get_adcp_capabilities
        doc_ref: &security /building/by-layer/L1/security#webhook-callbacks
        sample_request: {}
        context_outputs: [{name: capabilities, path: ""}]
        validations: [{check: status_code}]

      - id: register
        title: Book with a webhook that has a token, and a URL that must not be tidied
        task: create_media_buy
        doc_ref: &page /building/by-layer/L3/webhooks
        sample_request: &order
          idempotency_key: $generate:uuid_v4#order
          push_notification_config:
            url: "{{runner.webhook_url:register}}/a//b?z=1&a=b+c"
            operation_id: Op.1:first-order
            token: echo-this-value-in-each-webhook
          context: {trace: {id: first-order, hops: [1, 2]}, note: "café"}
        context_outputs: [{name: order, path: ""}]
        validations: [{check: status_code}]

  - id: inline
    releases: ["3.1+"]
    skip_if: >-
      !context.order || context.order.status == 'submitted' || context.order.status == 'working'
      || context.order.status == 'input-required' || !context.order.media_buy_id
    steps:
      - id: silence
        title: No webhook repeats a result that was given inline
        task: expect_no_webhook
        doc_ref: *page
        triggered_by: register
        filter: {body: {task_type: create_media_buy}}
        timeout_seconds: 2

  # A person may have to approve the order first.
  - id: waiting
    optional: true
    skip_if: "!context.order.task_id || context.order.media_buy_id"
    steps:
      - id: delivery
        title: A webhook comes
        task: expect_webhook
        doc_ref: *page
        triggered_by: register
        timeout_seconds: 10
        context_outputs: [{name: webhook, path: ""}]

  - id: delivered
    skip_if: "!context.webhook"
    steps:
      - id: signed_for_its_url
        title: The signature covers the URL with its slashes and its query as they were given
        task: expect_webhook_signature_valid
        doc_ref: *security
        triggered_by: register

  - id: replaying
    requires_capability: {path: adcp.idempotency.supported, equals: true}
    skip_if: "!context.webhook || context.order.status != 'submitted'"
    steps:
      - id: replay_after_completion
        title: A retry still gets the first reply once the task has moved on
        task: create_media_buy
        doc_ref: /building/by-layer/L1/security#idempotency
        sample_request: *order
        validations: [{check: field_value, path: status, value: submitted}]

  - id: legacy_modes
    optional: true
    # A verifying agent takes these only from a signed request.
    skip_if: "!context.webhook || context.capabilities.request_signing.supported"
    steps:
      - id: register_hmac
        title: Book with a webhook that asks for HMAC-SHA256
        task: create_media_buy
        doc_ref: *page
        sample_request:
          push_notification_config:
            url: "{{runner.webhook_url:register_hmac}}"
            operation_id: register_hmac
            authentication: {schemes: [HMAC-SHA256], credentials: "$generate:uuid_v4#hmac"}
        validations: [{check: status_code}]

      - id: hmac_delivery
        title: A webhook comes
        task: expect_webhook
        doc_ref: *security
        triggered_by: register_hmac
        timeout_seconds: 10

      - id: register_bearer
        title: Book with a webhook that asks for Bearer
        task: create_media_buy
        doc_ref: *page
        sample_request:
          idempotency_key: $generate:uuid_v4#bearer_order
          push_notification_config:
            url: "{{runner.webhook_url:register_bearer}}"
            operation_id: register_bearer
            authentication: {schemes: [Bearer], credentials: "$generate:uuid_v4#bearer"}
        validations: [{check: status_code}]

      - id: bearer_delivery
        title: A webhook comes
        task: expect_webhook
        doc_ref: *security
        triggered_by: register_bearer
        timeout_seconds: 10

      - id: rotated_credential
        title: Retry that order with another bearer token, which is no part of the payload
        task: create_media_buy
        doc_ref: /building/by-layer/L1/security#payload-equivalence
        sample_request:
          idempotency_key: $generate:uuid_v4#bearer_order
          push_notification_config:
            url: "{{runner.webhook_url:register_bearer}}"
            operation_id: register_bearer
            authentication: {schemes: [Bearer], credentials: "$generate:uuid_v4#rotated"}
        validations: [{check: status_code}]

  - id: further_orders
    optional: true
    skip_if: "!context.webhook"
    steps:
      - id: register_unverified
        title: Book with a webhook whose signature will be refused
        task: create_media_buy
        doc_ref: *page
        sample_request:
          push_notification_config:
            url: "{{runner.webhook_url:register_unverified}}"
            operation_id: register_unverified
        validations: [{check: status_code}]

      - id: register_redirected
        title: Book with a webhook that will be redirected
        task: create_media_buy
        doc_ref: *page
        sample_request:
          push_notification_config:
            url: "{{runner.webhook_url:register_redirected}}"
            operation_id: register_redirected
        validations: [{check: status_code}]

  - id: final_answers
    skip_if: "!context.webhook"
    steps:
      - id: gives_up_on_401
        title: An event is not sent again after a 401 with a signature error
        task: expect_webhook_not_retried
        doc_ref: *security
        triggered_by: register_unverified
        retry_trigger: {count: 1, http_status: 401}

      - id: stays_on_redirect
        title: A redirect is not followed
        task: expect_webhook_not_redirected
        doc_ref: *security
        triggered_by: register_redirected
        retry_trigger: {count: 1, http_status: 307}

  - id: conflicting_order
    optional: true
    releases: ["3.2+"]
    skip_if: "!context.webhook"
    steps:
      - id: register_conflicting
        title: Book with a webhook that will meet a conflict
        task: create_media_buy
        doc_ref: *page
        sample_request:
          push_notification_config:
            url: "{{runner.webhook_url:register_conflicting}}"
            operation_id: register_conflicting
        validations: [{check: status_code}]

  - id: conflict
    releases: ["3.2+"]
    skip_if: "!context.webhook"
    steps:
      - id: gives_up_on_409
        title: An event is not sent again after a 409
        task: expect_webhook_not_retried
        doc_ref: *security
        triggered_by: register_conflicting
        retry_trigger: {count: 1, http_status: 409}
