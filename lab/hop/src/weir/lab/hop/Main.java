package weir.lab.hop;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import org.apache.hop.core.HopEnvironment;
import org.apache.hop.core.exception.HopException;
import org.apache.hop.core.logging.LogLevel;
import org.apache.hop.core.variables.IVariables;
import org.apache.hop.core.variables.Variables;
import org.apache.hop.metadata.serializer.memory.MemoryMetadataProvider;
import org.apache.hop.pipeline.PipelineMeta;
import org.apache.hop.pipeline.engines.local.LocalPipelineEngine;

/** Writes the lab's .hpl files, or times .hpl files on Hop's local engine. See lab/hop/run. */
public final class Main {
  private static final double WARM_UP_SHARE = 0.1;
  private static final double WARM_UP_S = 8;

  private Main() {}

  /** Takes "write FOLDER" or "time SHARE ROUNDS FILE…". */
  public static void main(String[] args) throws IOException, HopException {
    if (args.length == 2 && args[0].equals("write")) {
      write(Path.of(args[1]));
    } else if (args.length > 3 && args[0].equals("time")) {
      List<String> files = List.of(args).subList(3, args.length);
      time(Double.parseDouble(args[1]), Integer.parseInt(args[2]), files);
    } else {
      System.err.println("usage: run write FOLDER | run time SHARE ROUNDS FILE.hpl...");
      System.exit(2);
    }
    // Hop leaves timer threads behind.
    System.exit(0);
  }

  private static void write(Path folder) throws IOException {
    Files.createDirectories(folder);
    for (Flow flow : Catalog.flows()) {
      Files.writeString(folder.resolve(flow.name + ".hpl"), flow.toXml());
      System.out.println(flow.name);
    }
  }

  private static void time(double share, int rounds, List<String> files) throws HopException {
    HopEnvironment.init();
    for (double spentS = 0; spentS < WARM_UP_S; ) {
      for (String file : files) {
        spentS += run(file, WARM_UP_SHARE).seconds();
      }
    }
    int cores = Runtime.getRuntime().availableProcessors();
    for (int round = 0; round < rounds; round++) {
      for (String file : files) {
        Timing timing = run(file, share);
        System.out.printf(
            Locale.ROOT, "%s\t%d\t%d\t%.4f%n", timing.flow, timing.rows, cores, timing.seconds);
      }
    }
  }

  private record Timing(String flow, long rows, double seconds) {}

  private static Timing run(String file, double share) throws HopException {
    IVariables variables = Variables.getADefaultVariableSpace();
    PipelineMeta meta = new PipelineMeta(file, new MemoryMetadataProvider(), variables);
    final long rows = Math.round(share * Long.parseLong(meta.getParameterDefault("ROWS")));
    LocalPipelineEngine pipeline = new LocalPipelineEngine(meta);
    pipeline.setLogLevel(LogLevel.ERROR);
    pipeline.copyParametersFromDefinitions(meta);
    pipeline.setParameterValue("ROWS", Long.toString(rows));
    pipeline.activateParameters(pipeline);
    pipeline.prepareExecution();
    System.gc();
    final long startNs = System.nanoTime();
    pipeline.startThreads();
    pipeline.waitUntilFinished();
    double seconds = (System.nanoTime() - startNs) / 1e9;
    if (pipeline.getErrors() > 0) {
      throw new HopException(file + " failed");
    }
    return new Timing(meta.getName(), rows, seconds);
  }
}
