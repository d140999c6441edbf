"""weir autoscale gives a new job on a real Flink its predicted size, and the measurements agree."""

import json

from lab import WEIR
from lab.flink.cluster import QUICK, Cluster
from lab.processes import fail, output, scratch

# 100 records a second that wait 33 ms each need five instances at a utilization of 70%.
QUERY = """operators:
- {name: bids, kind: source, rate: 100/s}
- {name: convert, kind: map, inputs: bids, wait: 33ms}"""

(query := scratch() / "query.yaml").write_text(QUERY)
with Cluster(12, QUICK) as flink:
    job = flink.submit("new", "query=q1 rate=100 cost=0.5 convert=1 checkpoint=1")
    flags = "--apply --json --interval 4s --warm-up 4s --duration 30s --history"
    printed = output(
        WEIR, "autoscale", job.url, "--start-from", query, flags, scratch() / "history"
    )
entries = [json.loads(line) for line in printed.splitlines()]
steps = [entry for entry in entries if entry["action"] == "rescale"]
sizes = [step["operators"][-1]["recommended"] for step in steps]
if sizes not in ([5], [6]) or "predicted" not in steps[0]["reason"]:
    fail(f"not one step to the predicted size:\n{printed}")
if entries[-1]["action"] != "hold":
    fail(f"the job was not measured at that size:\n{printed}")
