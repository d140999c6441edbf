package weir.lab.hop;

import static weir.lab.hop.Step.askDatabase;
import static weir.lab.hop.Step.check;
import static weir.lab.hop.Step.cleanse;
import static weir.lab.hop.Step.countBy;
import static weir.lab.hop.Step.delay;
import static weir.lab.hop.Step.discard;
import static weir.lab.hop.Step.generate;
import static weir.lab.hop.Step.hash;
import static weir.lab.hop.Step.holdAll;
import static weir.lab.hop.Step.keepUpTo;
import static weir.lab.hop.Step.lookup;
import static weir.lab.hop.Step.sequence;
import static weir.lab.hop.Step.sort;
import static weir.lab.hop.Step.waitFor;

import java.util.ArrayList;
import java.util.List;

/** The lab's flows. Only those named "calibration-…" may be used to fit the model. */
final class Catalog {
  /** Passes of the regular expression that take a few seconds on one core. */
  private static final int WORK = 1_200_000;

  private static final int UNIQUE = 999_999_999;

  private Catalog() {}

  static List<Flow> flows() {
    List<Flow> flows = new ArrayList<>();
    for (int steps : new int[] {3, 7, 14}) {
      flows.add(chain("calibration-equal-" + steps, steps, false));
    }
    for (int steps : new int[] {5, 10, 18}) {
      flows.add(chain("calibration-mixed-" + steps, steps, true));
    }
    for (int steps : new int[] {2, 8, 20}) {
      flows.add(chain("equal-" + steps, steps, false));
    }
    for (int steps : new int[] {3, 12}) {
      flows.add(chain("mixed-" + steps, steps, true));
    }
    flows.addAll(List.of(branches(), diamond(), sorted(), twoPhases(), gated(), lookups()));
    flows.addAll(List.of(heavyStep(1), heavyStep(2), waiting(1), waiting(4)));
    flows.addAll(List.of(computeThenWait(), tradeLoad(), filterLast()));
    flows.addAll(List.of(ranked(), fanOut(), oneHeavy(), enriched()));
    flows.addAll(planted());
    flows.addAll(parts());
    return flows;
  }

  static List<Workflow> workflows() {
    return List.of(
        new Workflow("calibration-workflow")
            .sql("prepare", 100)
            .fork()
            .pipeline("left", "part-products")
            .from("prepare")
            .pipeline("right", "part-stage")
            .pipeline("last", "part-summary"),
        new Workflow("nightly")
            .sql("truncate", 200)
            .orAbort()
            .pipeline("stage", "part-stage")
            .orAbort()
            .pipeline("customers", "part-customers")
            .pipeline("facts", "part-facts")
            .orAbort()
            .sql("analyze", 300)
            .success(),
        new Workflow("side-by-side")
            .fork()
            .pipeline("customers", "part-customers")
            .pipeline("products", "part-products")
            .from("Start")
            .pipeline("facts", "part-facts")
            .from("Start")
            .pipeline("summary", "part-summary"),
        new Workflow("month-end")
            .pipeline("products", "part-products")
            .sql("lock", 150)
            .fork()
            .pipeline("summary", "part-summary")
            .sql("publish", 100)
            .from("lock")
            .pipeline("stage", "part-stage")
            .pipeline("customers", "part-customers"),
        new Workflow("part-dimensions")
            .fork()
            .pipeline("customers", "part-customers")
            .from("Start")
            .pipeline("products", "part-products"),
        new Workflow("warehouse")
            .workflow("dimensions", "part-dimensions")
            .orAbort()
            .pipeline("facts", "part-facts")
            .from("dimensions")
            .pipeline("summary", "part-summary")
            .success());
  }

  /** What the workflows call. */
  private static List<Flow> parts() {
    return List.of(
        chain("part-stage", 5, true),
        new Flow("part-products", WORK / 6).then("clean", cleanse(3)).then("store", discard()),
        new Flow("part-customers", 600)
            .then("account", sequence("account", 20))
            .then("find owner", askDatabase("account")),
        new Flow("part-facts", WORK / 5)
            .then("parse", cleanse(2))
            .then("id", sequence("id", UNIQUE))
            .then("key", hash("id", "key"))
            .then("format", cleanse(2)),
        new Flow("part-summary", WORK / 6)
            .then("account", sequence("account", 5000))
            .then("clean", cleanse(2))
            .then("by account", sort("account"))
            .then("totals", countBy("account")));
  }

  /** Each is slow for one reason. A twin has the cure where that is more than a number. */
  private static List<Flow> planted() {
    return List.of(
        new Flow("planted-cpu", WORK / 8)
            .then("id", sequence("id", UNIQUE))
            .then("standardise", cleanse(12))
            .then("store", discard()),
        new Flow("planted-database", 1200)
            .then("account", sequence("account", 20))
            .then("clean", cleanse(2))
            .then("find owner", askDatabase("account"))
            .then("store", discard()),
        held("planted-blocking", holdAll()),
        held("planted-blocking-cured", discard()),
        stalled(),
        sifted("planted-order", false),
        sifted("planted-order-cured", true));
  }

  private static Flow held(String name, Step hold) {
    return new Flow(name, WORK / 6)
        .then("key", sequence("key", 400))
        .then("parse", cleanse(2))
        .then("rare", keepUpTo("key", 1))
        .then("first call", delay(2))
        .then("hold", hold)
        .then("second call", delay(2));
  }

  /** The lookup takes no rows until its slow reference has come, so the steps before it stall. */
  private static Flow stalled() {
    Flow flow = new Flow("planted-buffer", WORK / 6).then("key", sequence("key", 1000));
    flow.then("parse", cleanse(2)).then("clean", cleanse(2)).then("format", cleanse(2));
    flow.source("accounts", generate("500")).then("account", sequence("key", 1000));
    flow.then("fetch", delay(2));
    return flow.from("format").then("lookup", lookup("fetch", "key", "found")).alsoReading("fetch");
  }

  private static Flow sifted(String name, boolean isFilterFirst) {
    Flow flow = new Flow(name, WORK / 4).then("day", sequence("day", 10));
    if (isFilterFirst) {
      flow.then("today", keepUpTo("day", 1));
    }
    flow.then("parse", cleanse(2)).then("clean", cleanse(2)).then("format", cleanse(2));
    if (!isFilterFirst) {
      flow.then("today", keepUpTo("day", 1));
    }
    return flow.then("store", discard());
  }

  private static Flow ranked() {
    return new Flow("calibration-sort", WORK / 5)
        .then("id", sequence("id", UNIQUE))
        .then("clean", cleanse(2))
        .then("hash", hash("id", "key"))
        .then("sort", sort("key"))
        .then("end", discard());
  }

  private static Flow fanOut() {
    Flow flow = new Flow("calibration-branches", WORK / 5).copyingRows().then("one", cleanse(3));
    return flow.from("rows").then("other", cleanse(1)).then("hold", holdAll()).then("end", check());
  }

  private static Flow oneHeavy() {
    return new Flow("calibration-heavy", WORK / 5).then("heavy", cleanse(4)).then("end", check());
  }

  private static Flow enriched() {
    return new Flow("calibration-database", WORK / 5)
        .then("key", sequence("key", 500))
        .then("clean", cleanse(3))
        .then("rare", keepUpTo("key", 1))
        .then("ask", askDatabase("key"));
  }

  /** A source and {@code steps} - 1 more; in a mixed chain every second one is cheap. */
  private static Flow chain(String name, int steps, boolean mixed) {
    Flow flow = new Flow(name, WORK / (mixed ? steps / 2 : steps - 1));
    for (int i = 1; i < steps; i++) {
      flow.then("step " + i, mixed && i % 2 == 0 ? check() : cleanse(1));
    }
    return flow;
  }

  private static Flow branches() {
    Flow flow = new Flow("branches", WORK / 6).copyingRows();
    flow.then("left 1", cleanse(1)).then("left 2", cleanse(2));
    flow.from("rows").then("middle", cleanse(1));
    return flow.from("rows").then("right 1", check()).then("right 2", cleanse(2));
  }

  private static Flow diamond() {
    Flow flow = new Flow("diamond", WORK / 3).then("slow half", cleanse(3));
    flow.from("rows").then("quick half", cleanse(1));
    return flow.then("merge", cleanse(1)).alsoReading("slow half");
  }

  private static Flow sorted() {
    return new Flow("sorted", WORK / 4)
        .then("id", sequence("id", UNIQUE))
        .then("hash", hash("id", "key"))
        .then("before", cleanse(1))
        .then("sort", sort("key"))
        .then("after", cleanse(2));
  }

  private static Flow twoPhases() {
    return new Flow("two-phases", WORK / 6)
        .then("before", cleanse(3))
        .then("hold", holdAll())
        .then("after", cleanse(3));
  }

  private static Flow gated() {
    Flow flow = new Flow("gated", WORK / 6).then("first load", cleanse(3));
    flow.source("more rows", generate("${ROWS}"));
    return flow.then("gate", waitFor("first load")).then("second load", cleanse(3));
  }

  private static Flow lookups() {
    Flow flow = new Flow("lookup", WORK / 5).then("key", sequence("key", 1000));
    flow.source("reference rows", generate("${ROWS}")).then("reference key", sequence("key", 1000));
    flow.then("reference", cleanse(2));
    flow.from("key").then("lookup", lookup("reference", "key", "found")).alsoReading("reference");
    return flow.then("after", cleanse(2));
  }

  private static Flow heavyStep(int copies) {
    Flow flow = new Flow("copies-" + copies, WORK / 6).then("light", check());
    return flow.then("heavy", cleanse(6)).copies(copies).then("end", discard());
  }

  private static Flow waiting(int copies) {
    Flow flow = new Flow("waiting-" + copies, 400 * copies).then("prepare", cleanse(1));
    return flow.then("call", delay(5)).copies(copies).then("store", delay(1));
  }

  /** A hundredth of the rows go on to a step that waits while the others compute. */
  private static Flow computeThenWait() {
    return new Flow("compute-and-wait", WORK / 6)
        .then("key", sequence("key", 100))
        .then("first", cleanse(2))
        .then("second", cleanse(2))
        .then("rare", keepUpTo("key", 1))
        .then("call", delay(1));
  }

  /** Shaped like TPC-DI's load of trades: dimension lookups, a key, a fact and a summary. */
  private static Flow tradeLoad() {
    Flow flow = new Flow("trade-load", WORK / 6);
    flow.then("trade id", sequence("trade", UNIQUE)).then("status", sequence("status", 10));
    flow.then("valid", keepUpTo("status", 9)).then("parse", cleanse(2));
    String last = "parse";
    for (String dimension : List.of("account", "security", "date")) {
      String table = "dim " + dimension;
      flow.source(table + " rows", generate("2000")).then(table, sequence(dimension, 2000));
      flow.from(last).then(dimension + " key", sequence(dimension, 2000));
      last = "find " + dimension;
      flow.then(last, lookup(table, dimension, dimension + "_text")).alsoReading(table);
    }
    flow.then("surrogate key", hash("trade", "key")).copyingRows();
    flow.then("format fact", cleanse(1)).then("fact table", discard());
    flow.from("surrogate key").then("by account", sort("account"));
    return flow.then("totals", countBy("account")).then("summary table", discard());
  }

  private static Flow filterLast() {
    return new Flow("filter-last", WORK / 6)
        .then("key", sequence("key", 10))
        .then("standardise", cleanse(4))
        .then("recent", keepUpTo("key", 3))
        .then("format", cleanse(3))
        .then("end", discard());
  }
}
