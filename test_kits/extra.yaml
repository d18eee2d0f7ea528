# The buyer of the extra storyboards. It is the official suites' fictional brand, which an agent
# that is set up for grading already knows. `--auth` replaces the key, which is public.
id: extra
name: Acme Outdoor
sandbox: true
auth:
  api_key: demo-acme-outdoor-v1
brand:
  house:
    domain: acmeoutdoor.example
    name: Acme Outdoor
