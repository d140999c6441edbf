package weir.steps;

import static weir.common.Json.quote;

import java.util.List;
import java.util.Locale;
import java.util.stream.Collectors;

/** Writes the measured-runs format, which docs/formats.md describes. */
final class MeasuredRunJson {
  private static final double NS_PER_S = 1e9;
  private static final double MS_PER_S = 1e3;

  private MeasuredRunJson() {}

  static String format(List<Run> runs) {
    return "{\"format\": \"weir-measured-runs\", \"version\": 1, \"runs\": [\n"
        + runs.stream().map(MeasuredRunJson::run).collect(Collectors.joining(",\n"))
        + "\n]}\n";
  }

  private static String run(Run run) {
    String text =
        String.format(
            Locale.ROOT,
            "  {\"flow\": %s, \"engine\": \"%s\", \"cores\": %d, \"elapsed_s\": %.4f,"
                + " \"finished\": %b, \"jvm_cpu_s\": %.3f,"
                + " \"compile_s\": %.3f, \"gc_s\": %.3f, ",
            quote(run.name),
            run.engine.name().toLowerCase(Locale.ROOT),
            run.cores,
            run.elapsedNs / NS_PER_S,
            run.finished,
            run.jvmCpuNs / NS_PER_S,
            run.compileMs / MS_PER_S,
            run.gcPauseMs / MS_PER_S);
    if (run.caller != null) {
      text += "\"caller\": " + run.caller.id + ", \"action\": " + quote(run.action) + ", ";
    }
    return text + (run instanceof FlowRun ? flow((FlowRun) run) : workflow((WorkflowRun) run));
  }

  private static String workflow(WorkflowRun run) {
    return run.actions.entrySet().stream()
        .map(
            entry ->
                String.format(
                    Locale.ROOT,
                    "    {\"name\": %s, \"count\": %d, \"elapsed_s\": %.3f}",
                    quote(entry.getKey()),
                    entry.getValue().count,
                    entry.getValue().elapsedNs / NS_PER_S))
        .collect(Collectors.joining(",\n", "\"id\": " + run.id + ", \"actions\": [\n", "]}"));
  }

  private static String flow(FlowRun run) {
    return (run.bufferRows > 0 ? "\"buffer\": " + run.bufferRows + ", " : "")
        + run.steps.stream()
            .map(MeasuredRunJson::step)
            .collect(Collectors.joining(",\n", "\"steps\": [\n", "]}"));
  }

  private static String step(StepCopy step) {
    return String.format(
        Locale.ROOT,
        "    {\"name\": %s, \"copy\": %d, \"cpu_s\": %.6f, \"wait_s\": %.6f,"
            + " \"read\": %d, \"written\": %d, \"input\": %d, \"output\": %d, \"blocked_s\": %.3f,"
            + " \"warm_up_cpu_s\": %.4f, \"warm_up_wait_s\": %.4f, \"closing_cpu_s\": %.4f}",
        quote(step.name),
        step.copy,
        step.cpuNs / NS_PER_S,
        step.waitNs / NS_PER_S,
        step.rowsRead,
        step.rowsWritten,
        step.rowsInput,
        step.rowsOutput,
        step.blockedNs / NS_PER_S,
        step.progress.warmUpNs(mark -> mark.cpuNs) / NS_PER_S,
        step.progress.warmUpNs(mark -> mark.waitNs) / NS_PER_S,
        step.progress.closingCpuNs() / NS_PER_S);
  }
}
