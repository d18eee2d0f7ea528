id: extra_brand_claims
title: Verifying claims about a brand
summary: Each type of claim gets a signed answer, alone and in a batch.
track: extra
introduced_in: "3.1"
required_tools: [verify_brand_claim, verify_brand_claims]
prerequisites: {test_kit: test_kits/extra.yaml}
phases:
  # An agent need not answer every type. No brand can own a name under `.invalid`.
  - id: claims
    optional: true
    steps:
      - id: subsidiary
        title: Ask about a subsidiary
        task: verify_brand_claim
        doc_ref: &page /brand-protocol/tasks/verify_brand_claim
        sample_request: &subsidiary {claim_type: subsidiary, claim: {subsidiary_domain: child.invalid}}
        context_outputs: &answer [{name: signed, path: signed_response}]
        validations: &served [{check: status_code}]

      - id: parent
        title: Ask about a parent
        task: verify_brand_claim
        doc_ref: *page
        sample_request: &parent {claim_type: parent, claim: {parent_domain: parent.invalid}}
        context_outputs: *answer
        validations: *served

      - id: trademark
        title: Ask about a trademark
        task: verify_brand_claim
        doc_ref: *page
        sample_request: &trademark {claim_type: trademark, claim: {mark: NO SUCH MARK}}
        context_outputs: *answer
        validations: *served

      - id: property
        title: Ask about a property
        task: verify_brand_claim
        doc_ref: *page
        sample_request: &property {claim_type: property, claim: {property: {type: website, identifier: site.invalid}}}
        context_outputs: *answer
        validations: *served

      - id: batch
        title: Ask about all four at once, and one of them twice
        task: verify_brand_claims
        doc_ref: /brand-protocol/tasks/verify_brand_claims
        sample_request: {claims: [*trademark, *property, *subsidiary, *parent, *property]}
        context_outputs: [{name: signed_batch, path: signed_response}]
        validations: *served

  - id: signatures
    skip_if: "!context.signed && !context.signed_batch"
    steps:
      - id: verify_signature
        title: An answer verifies under the agent's published key
        task: verify_signed_response
        doc_ref: &signing /building/by-layer/L1/security#designated-task-response-signing
        requires_tool: verify_brand_claim
        sample_request: {signed_response: $context.signed}

      - id: verify_batch_signature
        title: So does the answer to a batch
        task: verify_signed_response
        doc_ref: *signing
        requires_tool: verify_brand_claims
        sample_request: {signed_response: $context.signed_batch}

      # Only for a caller with no identity can the grader work out the hash.
      - id: ask_anonymously
        title: An answer to an anonymous caller holds the hash of its request
        task: verify_brand_claim
        doc_ref: *signing
        auth: none
        negative_path: payload_well_formed
        sample_request: *property
        validations: [{check: anonymous_request_hash}]

  # By now the rules know whether the agent authenticates its callers.
  - id: callers
    optional: true
    skip_if: "!context.signed"
    depends_on: []
    steps:
      - id: ask_again
        title: Ask about the same property with a credential
        task: verify_brand_claim
        doc_ref: *signing
        sample_request: *property
        validations: *served

      - id: ask_as_another
        title: Ask about it as another caller
        task: verify_brand_claim
        doc_ref: *signing
        auth: second_principal
        sample_request: *property
        validations: *served
