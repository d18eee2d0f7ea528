# `extra_webhooks` does this for orders. Over A2A a webhook is the transport's setting, and no argument.
id: extra_task_webhooks
title: Webhooks for other tasks
summary: A search or a build that becomes a task, and is seen to end, reports that to its webhook.
track: extra
introduced_in: "3.1"
requires: [mcp, webhook_receiver]
required_tools: [get_products, get_signals, build_creative]
prerequisites: {test_kit: test_kits/extra.yaml}
phases:
  # An agent may refuse the webhook, answer at once, or take longer than a run can wait.
  - id: products
    optional: true
    steps:
      - id: products
        title: Search for products, with a webhook
        task: get_products
        doc_ref: &page /building/by-layer/L3/async-operations
        timeout_seconds: 5
        sample_request:
          account: &account {brand: {domain: acmeoutdoor.example}, operator: pinnacle-agency.example}
          push_notification_config: {url: "{{runner.webhook_url:products}}", operation_id: products}
        context_outputs:
          - {name: products_reply, path: ""}
          - {name: products_result, path: task_completion.products}
        validations: &served [{check: status_code}]

  - id: products_ended
    skip_if: "context.products_reply.status != 'submitted' || !context.products_result"
    steps:
      - id: products_pushed
        title: The task has ended, so its webhook comes
        task: expect_webhook
        doc_ref: *page
        triggered_by: products
        filter: {body: {status: completed}}
        timeout_seconds: 10

  - id: signals
    optional: true
    steps:
      - id: signals
        title: Search for signals, with a webhook
        task: get_signals
        doc_ref: *page
        timeout_seconds: 5
        sample_request:
          account: *account
          push_notification_config: {url: "{{runner.webhook_url:signals}}", operation_id: signals}
        context_outputs:
          - {name: signals_reply, path: ""}
          - {name: signals_result, path: task_completion.signals}
        validations: *served

  - id: signals_ended
    skip_if: "context.signals_reply.status != 'submitted' || !context.signals_result"
    steps:
      - id: signals_pushed
        title: The task has ended, so its webhook comes
        task: expect_webhook
        doc_ref: *page
        triggered_by: signals
        filter: {body: {status: completed}}
        timeout_seconds: 10

  - id: formats
    optional: true
    steps:
      - id: formats
        title: List the formats
        task: list_creative_formats
        requires_tool: build_creative
        doc_ref: *page
        sample_request: {}
        context_outputs: [{name: sample, path: formats, derive: format_samples}]
        validations: *served

  - id: build
    optional: true
    skip_if: "!context.sample.valid"
    steps:
      - id: build
        title: Build a creative, with a webhook
        task: build_creative
        doc_ref: *page
        timeout_seconds: 5
        sample_request:
          account: *account
          message: Boots for the high trails
          creative_manifest: $context.sample.valid.manifest
          target_format_id: $context.sample.valid.manifest.format_id
          push_notification_config: {url: "{{runner.webhook_url:build}}", operation_id: build}
        context_outputs:
          - {name: build_reply, path: ""}
          - {name: build_result, path: task_completion.creative_manifest}
        validations: *served

  - id: build_ended
    skip_if: "context.build_reply.status != 'submitted' || !context.build_result"
    steps:
      - id: build_pushed
        title: The task has ended, so its webhook comes
        task: expect_webhook
        doc_ref: *page
        triggered_by: build
        filter: {body: {status: completed}}
        timeout_seconds: 10
