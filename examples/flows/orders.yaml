# A nightly load: cleans orders, finds each one's customer and credit rating, and sorts them.
name: orders
operators:
  - {name: orders, records: 2.4M, cost: 4us}
  - {name: customers, records: 200k, cost: 6us}
  - {name: clean, inputs: [orders], cost: 60us, parallelism: 2, movable: true}
  - {name: credit check, inputs: [clean], cost: 5us, wait: 120us, parallelism: 4, movable: true}
  - {name: this year, inputs: [credit check], cost: 2us, selectivity: 40%, movable: true, after: [clean]}
  - {name: find customer, inputs: [this year, {from: customers, read_first: true}], cost: 15us}
  - {name: sort, inputs: [find customer], cost: 20us, blocking: true}
  - {name: write, inputs: [sort], cost: 8us, wait: 10us}
