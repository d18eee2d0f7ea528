# Each step's id names a row of VARIANTS in adcp_grade/signing/variants.py, or a short sequence.
id: extra_signed_requests
title: Signed requests beyond the official vectors
summary: A verifier refuses each further way in which a signature can be wrong, and no correct one.
track: extra
requires_capability: {path: request_signing.supported, equals: true}
prerequisites: {test_kit: test_kits/extra.yaml}
phases:
  - id: control
    steps:
      - id: correct
        title: A correct signature is accepted
        task: signed_request_variant
        doc_ref: &page /building/by-layer/L1/security#verifier-checklist-requests
        context_outputs: [{name: answer, path: ""}]

  # A verifier that refuses every request would pass most of these.
  - id: variants
    skip_if: "!context.answer"
    steps:
      - id: clock_ahead
        title: A signature made by a clock that is 20 seconds fast is accepted
        task: signed_request_variant
        doc_ref: *page

      - id: from_the_future
        title: A signature made in the future is refused
        task: signed_request_variant
        doc_ref: *page

      - id: no_created
        title: A signature with no created is refused
        task: signed_request_variant
        doc_ref: *page

      - id: no_keyid
        title: A signature with no keyid is refused
        task: signed_request_variant
        doc_ref: *page

      - id: no_alg
        title: A signature with no alg is refused
        task: signed_request_variant
        doc_ref: *page

      - id: no_tag
        title: A signature with no tag is refused
        task: signed_request_variant
        doc_ref: *page

      - id: tag_in_capitals
        title: A tag in capitals is refused
        task: signed_request_variant
        doc_ref: *page

      - id: tag_with_suffix
        title: A tag with more at its end is refused
        task: signed_request_variant
        doc_ref: *page

      - id: tag_twice
        title: A tag that is given twice is refused
        task: signed_request_variant
        doc_ref: *page

      - id: short_nonce
        title: A nonce of 12 bytes is refused
        task: signed_request_variant
        doc_ref: *page

      - id: padded_nonce
        title: A nonce with padding is refused
        task: signed_request_variant
        doc_ref: *page

      - id: method_uncovered
        title: A signature that leaves out the method is refused
        task: signed_request_variant
        doc_ref: *page

      - id: target_uncovered
        title: A signature that leaves out the target URI is refused
        task: signed_request_variant
        doc_ref: *page

      - id: content_type_uncovered
        title: A signature that leaves out the content type is refused
        task: signed_request_variant
        doc_ref: *page

      - id: no_signature
        title: Signature-Input with no Signature is refused
        task: signed_request_variant
        doc_ref: *page

      - id: mixed_alphabets
        title: A signature in two base64 alphabets is refused
        task: signed_request_variant
        doc_ref: *page

      - id: other_authority
        title: A signature made for another host is refused
        task: signed_request_variant
        doc_ref: *page

      - id: repeated_key
        title: A signed body with a key twice is refused
        task: signed_request_variant
        doc_ref: *page

      - id: malformed_beside_token
        title: A valid token does not excuse a malformed signature
        task: signed_request_variant
        doc_ref: *page

      - id: forged_beside_token
        title: A valid token does not excuse a forged signature
        task: signed_request_variant
        doc_ref: *page

      - id: nonce_after_forgery
        title: A forgery does not use up the nonce of the genuine request
        task: signed_request_variant
        doc_ref: *page

      - id: bare_challenge
        title: A refusal has the error code, and nothing of how the verifier came to it
        task: signed_request_variant
        doc_ref: *page

      - id: forged_in_shadow_mode
        title: An operation in warn_for is served in spite of a failed signature
        task: signed_request_variant
        doc_ref: *page

  - id: registering
    releases: ["3.1+"]
    steps:
      - id: unsigned_subscriber_secret
        title: An unsigned request may not give a subscriber a legacy credential
        task: signed_request_variant
        requires_tool: sync_accounts
        doc_ref: /building/by-layer/L1/security#webhook-callbacks
