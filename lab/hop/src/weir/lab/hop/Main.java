package weir.lab.hop;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.List;
import java.util.Locale;
import org.apache.hop.core.exception.HopException;

/** Writes the lab's files, or times files on Hop. See lab/hop/run. */
public final class Main {
  private static final double WARM_UP_SHARE = 0.1;
  private static final double WARM_UP_S = 6;

  private Main() {}

  /** Takes "write FOLDER", "time SHARE ROUNDS FILE…", "once SHARE FILE" or "serve". */
  public static void main(String[] args) throws IOException, HopException, SQLException {
    if (args.length == 2 && args[0].equals("write")) {
      write(Path.of(args[1]));
    } else if (args.length > 3 && args[0].equals("time")) {
      List<String> files = List.of(args).subList(3, args.length);
      time(Double.parseDouble(args[1]), Integer.parseInt(args[2]), files);
    } else if (args.length == 3 && args[0].equals("once")) {
      print(new Runner().run(args[2], Double.parseDouble(args[1])));
    } else if (args.length == 1 && args[0].equals("serve")) {
      serve();
    } else {
      System.err.println(
          "usage: run write FOLDER | run time SHARE ROUNDS FILE... | run once SHARE FILE"
              + " | run serve");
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
    for (Workflow workflow : Catalog.workflows()) {
      Files.writeString(folder.resolve(workflow.name + ".hwf"), workflow.toXml());
      System.out.println(workflow.name);
    }
  }

  private static void time(double share, int rounds, List<String> files)
      throws HopException, SQLException {
    Runner runner = new Runner();
    for (double spentS = 0; spentS < WARM_UP_S; ) {
      for (String file : files) {
        spentS += runner.run(file, WARM_UP_SHARE).seconds();
      }
    }
    for (int round = 0; round < rounds; round++) {
      for (String file : files) {
        print(runner.run(file, share));
      }
    }
  }

  private static void serve() throws IOException, HopException, SQLException {
    Runner runner = new Runner();
    BufferedReader orders =
        new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    for (String line; (line = orders.readLine()) != null; ) {
      String[] words = line.split(" ", 2);
      print(runner.run(words[1], Double.parseDouble(words[0])));
    }
  }

  private static void print(Runner.Timing timing) {
    int cores = Runtime.getRuntime().availableProcessors();
    System.out.printf(
        Locale.ROOT, "%s\t%d\t%d\t%.4f%n", timing.flow(), timing.rows(), cores, timing.seconds());
  }
}
