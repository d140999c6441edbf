# A partitioned flow: each machine takes a share of the records, and they meet in a shuffle.
name: cluster
network: 1Gbit/s
sending: per-sender
machines:
  - {name: new, cores: 8, share: 2}
  - {name: old, cores: 4, speed: 0.7, share: 1}
  - {name: spare, cores: 4, share: 1, start: 10s}
operators:
  - {name: logs, records: 200M, cost: 300ns, parallelism: 2}
  - {name: parse, inputs: [logs], cost: 3us, parallelism: 6, record_size: 80B}
  - {name: sessions, inputs: [{from: parse, shuffle: true}], cost: 1us, parallelism: 4, blocking: true, selectivity: 2%}
  - {name: write, inputs: [sessions], wait: 5us}
