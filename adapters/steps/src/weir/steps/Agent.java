package weir.steps;

import java.io.IOException;
import java.lang.instrument.Instrumentation;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.nio.file.StandardCopyOption;
import java.util.List;

/**
 * Measures what each step of a Kettle or Hop run costs, and writes it when the JVM exits.
 *
 * <p>The agent only observes: it changes no class and calls nothing but getters. It keeps to Java
 * 8, which Kettle still runs on. Usage: {@code -javaagent:weir-steps.jar=FILE}.
 */
public final class Agent {
  private Agent() {}

  /** Starts sampling; {@code output} is the file to write. */
  public static void premain(String output, Instrumentation instrumentation) {
    if (output == null || output.isEmpty()) {
      System.err.println("weir: the step agent needs a file: -javaagent:weir-steps.jar=FILE");
      return;
    }
    Sampler sampler;
    try {
      sampler = new Sampler(new ThreadTargets(instrumentation));
    } catch (ReflectiveOperationException e) {
      System.err.println("weir: steps cannot be measured on this JVM: " + e);
      return;
    }
    Thread thread = new Thread(sampler, "weir-steps");
    thread.setDaemon(true);
    thread.start();
    Path path = Paths.get(output).toAbsolutePath();
    Runtime.getRuntime().addShutdownHook(new Thread(() -> write(sampler.finish(), path)));
  }

  private static void write(List<Run> runs, Path path) {
    // Start scripts launch helper JVMs that inherit the agent; they must not replace the file.
    if (runs.isEmpty()) {
      return;
    }
    Path partial = path.resolveSibling(path.getFileName() + ".partial");
    try {
      Files.write(partial, MeasuredRunJson.format(runs).getBytes(StandardCharsets.UTF_8));
      Files.move(partial, path, StandardCopyOption.REPLACE_EXISTING);
    } catch (IOException e) {
      System.err.println("weir: cannot write " + path + ": " + e);
    }
  }
}
