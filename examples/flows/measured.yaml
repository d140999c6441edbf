# No cost is known here, only how long three runs took. `weir calibrate` fits the rest.
name: measured
operators:
  - {name: read, records: 5M}
  - {name: names, inputs: [read], class: cleanse}
  - {name: streets, inputs: [names], class: cleanse}
  - {name: towns, inputs: [streets], class: cleanse}
  - {name: phones, inputs: [towns], class: cleanse}
measured:
  - {cores: 1, time: 3min 20s}
  - {cores: 2, time: 1min 50s}
  - {cores: 4, time: 25s, records: 2M}
