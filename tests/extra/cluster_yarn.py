"""weir reads the nodes and the queues of a real YARN, under both schedulers. Its .sh runs it.

With a folder's name, it also leaves YARN's answers there.
"""

import json
import sys
from pathlib import Path

from lab import WEIR
from lab.hosts import cluster
from lab.processes import fail, output, scratch
from lab.yarn import FAIR_SCHEDULER, Settings, Yarn

NODES = [(8, 16384, "a"), (16, 49152, "b")]
QUEUES = {"adhoc": (0.25, 0.5), "etl.nightly": (0.6, 1), "etl.hourly": (0.15, 1)}
CAPACITIES = {
    "queues": "etl,adhoc",
    "adhoc.capacity": 25,
    "adhoc.maximum-capacity": 50,
    "etl.capacity": 75,
    "etl.queues": "nightly,hourly",
    "etl.nightly.capacity": 80,
    "etl.hourly.capacity": 20,
}
ALLOCATIONS = """<allocations>
  <queue name="adhoc"><maxResources>32768 mb, 12 vcores</maxResources></queue>
  <queue name="etl"><weight>3</weight>
    <queue name="nightly"><weight>4</weight></queue><queue name="hourly"/>
  </queue>
</allocations>"""


def check(yarn: Yarn, scheduler: str, settings: Settings) -> None:
    answers = Path(sys.argv[1] if sys.argv[1:] else scratch(), f"yarn-{scheduler}.json")
    with yarn.manage(settings):
        answers.write_text(yarn.ask("nodes", "scheduler"))
    shown = json.loads(output(WEIR, "show --json", answers))
    nodes = sorted((h["cores"], h["memory_bytes"] / 2**20, h["rack"]) for h in shown["hosts"])
    queues = {q["name"]: (round(q["capacity"], 2), round(q["max"], 2)) for q in shown["queues"]}
    if (shown["scheduler"], nodes, queues) != (scheduler, NODES, QUEUES):
        fail(f"under the {scheduler} scheduler, weir finds {nodes} and {queues}")


with cluster(len(NODES)) as hosts:
    lab = Yarn(hosts, NODES)
    check(lab, "capacity", {f"yarn.scheduler.capacity.root.{k}": v for k, v in CAPACITIES.items()})
    (allocations := scratch() / "fair.xml").write_text(ALLOCATIONS)
    fair: Settings = {"yarn.resourcemanager.scheduler.class": FAIR_SCHEDULER}
    check(lab, "fair", fair | {"yarn.scheduler.fair.allocation.file": allocations})
