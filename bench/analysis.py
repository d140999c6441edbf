"""Times critical participation on 7.5 million activities that are already in memory."""

from bench.support.harness import figures, finish, heading, program, row


def time_analysis(title: str, per_message: int, goal: str, floors: dict[float, str]) -> None:
    """`floors` are by the windows' seconds, and the goal is for no windows."""
    heading(f"Activities a second, with {title}")
    for window_s, floor in floors.items():
        alone, shared, qsort = figures(program("analysis"), per_message, window_s)
        label = f"and windows of {window_s:g} s" if window_s else "the whole run"
        row(f"{label}, on one core", alone, "M/s", goal="" if window_s else goal)
        row("  as fast as sorting them with qsort", alone / qsort, "times", floor)
        row(f"  on all cores: {shared:.1f} M/s", shared / alone, "times", goal="x >= 1.5")


if __name__ == "__main__":
    time_analysis("a message for every four", 4, "x >= 20", {0: "x >= 2", 1: "x >= 1.5"})
    time_analysis("a message for each", 1, "x >= 8", {0: "x >= 0.8", 1: "x >= 0.6"})
    finish()
