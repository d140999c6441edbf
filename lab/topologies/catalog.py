"""The lab's topologies. A line is a component, and docs/lab.md says what its keys mean."""

from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Topology:
    name: str
    lines: tuple[str, ...]

    def changed(self, name: str | None = None, **settings: str) -> "Topology":
        """With further KEY=VALUE words for the components that are named."""
        lines = tuple(f"{line} {settings.get(line.split()[0], '')}" for line in self.lines)
        return replace(self, name=name or self.name, lines=lines)

    def sized(self, sizes: dict[str, int], name: str | None = None) -> "Topology":
        return self.changed(name, **{bolt: f"p={size}" for bolt, size in sizes.items()})

    def setting(self, key: str) -> dict[str, str]:
        """By component, for those that have it."""
        words = (line.split() for line in self.lines)
        prefix = f"{key}="
        return {w[0]: x.removeprefix(prefix) for w in words for x in w if x.startswith(prefix)}

    @property
    def rates(self) -> dict[str, float]:
        return {spout: float(rate) for spout, rate in self.setting("rate").items()}

    @property
    def text(self) -> str:
        return "\n".join(self.lines)


WORDS = Topology(
    "words",
    (
        "sentences rate=100",
        "split from=sentences/shuffle tasks=12 ms=16 out=4",
        "count from=split/fields tasks=24 ms=6 out=0",
    ),
)
JOIN = Topology(
    "join",
    (
        "orders rate=120",
        "payments rate=80",
        "parse from=orders/shuffle tasks=12 ms=14",
        "match from=parse/fields,payments/fields tasks=24 ms=12 out=0.4",
        "store from=match/shuffle tasks=12 ms=15 out=0",
    ),
)
# Two streams leave `route`, and `alerts` gets every suspect once for each of its tasks.
ROUTER = Topology(
    "router",
    (
        "events rate=200",
        "route from=events/shuffle tasks=12 ms=6 side=0.2",
        "archive from=route/shuffle tasks=12 ms=11 out=0",
        "inspect from=route/shuffle/side tasks=12 ms=55 out=0.5",
        "alerts from=inspect/all tasks=6 ms=9 out=0",
    ),
)
# A third of the fetches come round again. A loop deadlocks if its queues fill, hence `pending`.
CRAWLER = Topology(
    "crawler",
    (
        "seeds rate=100 pending=30",
        "fetch from=seeds/shuffle,extract/shuffle/side tasks=12 ms=15",
        "extract from=fetch/shuffle tasks=12 ms=8 side=0.33",
        "index from=extract/fields tasks=12 ms=12 out=0",
    ),
)
# It computes: each tuple is 48 KiB to compress. Its rate is set from what one core takes.
PACKER = Topology("packer", ("files rate=1", "pack from=files/shuffle tasks=12 deflate=48 out=0"))
