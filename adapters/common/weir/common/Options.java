package weir.common;

import java.net.URI;
import java.net.URISyntaxException;
import java.nio.file.Paths;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** What follows the = of -javaagent, or the hooks' setting: KEY=VALUE, with commas between. */
public final class Options {
  private static final Pattern SIZE = Pattern.compile("(\\d{1,9})([kmg])(i?b)?");
  private static final long LEAST_BYTES = 64 << 10;

  private String out = "";
  private URI reader;
  private String job;
  private long memoryBytes = 16L << 20;
  private long diskBytes = 256L << 20;

  /** Throws IllegalArgumentException with a message for the user. */
  public Options(String text) {
    if (text != null && !text.isEmpty()) {
      for (String option : text.split(",")) {
        String[] parts = option.split("=", 2);
        if (parts.length < 2 || parts[1].isEmpty()) {
          throw new IllegalArgumentException("\"" + option + "\" is not KEY=VALUE");
        }
        set(parts[0].trim(), parts[1]);
      }
    }
    if (out.isEmpty()) {
      throw new IllegalArgumentException("it needs out=FOLDER or out=tcp://HOST:PORT");
    }
    reader = out.contains("://") ? address(out) : null;
  }

  private void set(String key, String value) {
    switch (key) {
      case "out":
        out = value;
        break;
      case "job":
        job = value;
        break;
      case "memory":
        memoryBytes = bytes(key, value);
        break;
      case "disk":
        diskBytes = bytes(key, value);
        break;
      default:
        throw new IllegalArgumentException(
            "there is no option \"" + key + "\"; there are out, job, memory and disk");
    }
  }

  private static long bytes(String key, String value) {
    Matcher size = SIZE.matcher(value.toLowerCase(Locale.ROOT));
    long bytes =
        size.matches() ? Long.parseLong(size.group(1)) << 10 * " kmg".indexOf(size.group(2)) : 0;
    if (bytes < LEAST_BYTES) {
      throw new IllegalArgumentException(
          key + "=" + value + " is not a size of 64k or more, such as 100m or 2g");
    }
    return bytes;
  }

  private static URI address(String text) {
    String complaint = "out=" + text + " is not tcp://HOST:PORT";
    try {
      URI address = new URI(text);
      int port = address.getPort();
      if (!"tcp".equals(address.getScheme()) || port < 1 || port > 65535) {
        throw new IllegalArgumentException(complaint);
      }
      return address;
    } catch (URISyntaxException malformed) {
      throw new IllegalArgumentException(complaint, malformed);
    }
  }

  long memoryBytes() {
    return memoryBytes;
  }

  /** Whether that job is wanted. */
  public boolean traces(String jobName, String jobId) {
    return job == null || job.equals(jobName) || job.equals(jobId);
  }

  Destination destination(String fileStem) {
    return reader != null
        ? new Connection(reader)
        : new SegmentFolder(Paths.get(out), fileStem, diskBytes);
  }
}
