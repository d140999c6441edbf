package weir.lab;

import java.io.IOException;
import java.io.OutputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.apache.spark.SparkConf;
import org.apache.spark.io.CompressionCodec;

/** Compresses a log with the codec classes that Spark's own log writer uses. */
public final class Compress {
  private Compress() {}

  /** Writes FILE.CODEC beside the file that the only argument names, for each codec. */
  public static void main(String[] args) throws IOException {
    for (String codec : List.of("lz4", "lzf", "snappy", "zstd")) {
      try (OutputStream file = Files.newOutputStream(Path.of(args[0] + "." + codec));
          OutputStream out =
              CompressionCodec.createCodec(new SparkConf(), codec)
                  .compressedContinuousOutputStream(file)) {
        for (String line : Files.readAllLines(Path.of(args[0]))) {
          out.write((line + "\n").getBytes(StandardCharsets.UTF_8));
          // Spark flushes after most events but a task's, and each flush ends a block or frame.
          if (!line.startsWith("{\"Event\":\"SparkListenerTask")) {
            out.flush();
          }
        }
      }
    }
  }
}
