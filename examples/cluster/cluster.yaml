# The hosts that the logs beside this file ran on, and a larger type that could be had.
scheduler: fifo
storage: local
hosts:
  - {name: small, count: 3, cores: 0.4, slots: 2, memory: 2GiB, link: 200Mbit, price: 0.10}
  - {name: large, count: 0, cores: 1, slots: 2, memory: 4GiB, link: 200Mbit, price: 0.22}
applications:
  - {match: k-means, deadline: 30s}
