# A stream: each click is looked up in a profile service and fans out into ten candidate offers.
name: clicks
operators:
  - {name: clicks, rate: 40/s}
  - {name: profile, inputs: [clicks], cost: 2ms, wait: 80ms, parallelism: 4, selectivity: 10}
  - {name: rank, inputs: [profile], cost: 3ms, parallelism: 2}
