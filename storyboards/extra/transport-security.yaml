id: extra_transport_security
title: TLS
summary: An HTTPS endpoint refuses old versions of TLS and weak suites, and its certificate has a strong key.
track: extra
phases:
  - id: handshakes
    steps:
      - id: old_versions
        title: TLS 1.0 and 1.1 are refused
        task: expect_old_tls_refused
        doc_ref: /building/by-layer/L1/security#tls-version-policy

      - id: weak_suites
        title: Suites with CBC, static RSA or no encryption are refused
        task: expect_weak_suites_refused
        doc_ref: &page /building/by-layer/L1/security#cipher-suites-and-algorithms

      - id: certificate_key
        title: The certificate has a P-256, a P-384 or a long RSA key
        task: expect_strong_certificate
        doc_ref: *page
