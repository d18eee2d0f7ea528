id: extra_unlisted_tools
title: Tools that the agent does not list
summary: A tool that does not exist is refused, and a hidden test controller looks just like one.
track: extra
prerequisites: {test_kit: test_kits/extra.yaml}
phases:
  - id: unknown
    steps:
      - id: unknown_tool
        title: A call to a tool that does not exist is refused
        task: expect_unknown_tool
        doc_ref: &gating /building/by-layer/L3/comply-test-controller#sandbox-gating

  - id: hidden
    requires_capability: {path: compliance_testing, present: false}
    steps:
      - id: hidden_controller
        title: A test controller that is neither listed nor declared is an unknown tool
        task: expect_unknown_tool
        doc_ref: *gating
        unlisted_tool: comply_test_controller
        sample_request: {scenario: list_scenarios}
