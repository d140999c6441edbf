package weir.lab;

import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** One request to record a job on some slots. Its name is also the name of its log. */
record Run(String name, String job, int slots) {
  private static final Pattern NAME = Pattern.compile("([a-z0-9-]+)\\.([1-9]\\d{0,2})(\\.\\d+)?");

  static Run parse(String name) {
    Matcher parts = NAME.matcher(name);
    if (!parts.matches()) {
      throw new IllegalArgumentException(name + " is not JOB.SLOTS or JOB.SLOTS.REPEAT");
    }
    return new Run(name, parts.group(1), Integer.parseInt(parts.group(2)));
  }
}
