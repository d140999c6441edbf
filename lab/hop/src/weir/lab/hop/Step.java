package weir.lab.hop;

/** A stock Hop transform and its settings, as they stand in a .hpl file. */
record Step(String type, String settings) {
  private static final String TEXT =
      "2015-07-07 trade 48213 of account 99120 at broker 1187 settled for 310 shares at 27 each";

  /** Makes {@code rows} rows, which may be a variable, with one field, "text". */
  static Step generate(String rows) {
    String field = tag("name", "text") + tag("type", "String") + tag("nullif", TEXT);
    return new Step("RowGenerator", fields(field) + tag("limit", rows));
  }

  /** Adds a counter that runs from 1 to {@code max} and starts again. */
  static Step sequence(String field, int max) {
    return new Step(
        "Sequence",
        tag("valuename", field)
            + tag("use_counter", "Y")
            + tag("start_at", 1)
            + tag("increment_by", 1)
            + tag("max_value", max));
  }

  /** Rewrites the text to itself with a regular expression, {@code passes} times: CPU work. */
  static Step cleanse(int passes) {
    String field =
        tag("in_stream_name", "text")
            + tag("use_regex", "Y")
            + tag("case_sensitive", "Y")
            + tag("replace_string", "([a-z]+) ([0-9]+)")
            + tag("replace_by_string", "$1 $2");
    return new Step("ReplaceString", tag("fields", tag("field", field).repeat(passes)));
  }

  /** Keeps every row; about a tenth of the cost of one pass of {@link #cleanse}. */
  static Step check() {
    return filter(tag("leftvalue", "text") + tag("function", "IS NOT NULL"));
  }

  /** Keeps the rows whose field is at most {@code limit}. */
  static Step keepUpTo(String field, int limit) {
    String value =
        tag("name", "constant") + tag("type", "Integer") + tag("text", limit) + tag("isnull", "N");
    return filter(tag("leftvalue", field) + tag("function", "&lt;=") + tag("value", value));
  }

  static Step hash(String field, String result) {
    return new Step(
        "CheckSum",
        tag("checksumtype", "SHA-256")
            + tag("resultfieldName", result)
            + tag("resultType", "hexadecimal")
            + fields(tag("name", field)));
  }

  static Step sort(String field) {
    String key = tag("name", field) + tag("ascending", "Y") + tag("case_sensitive", "Y");
    return new Step(
        "SortRows",
        tag("directory", "${java.io.tmpdir}")
            + tag("prefix", "sort")
            + tag("sort_size", 5_000_000)
            + fields(key));
  }

  /** Counts the rows of each group of sorted input. */
  static Step countBy(String field) {
    String count = tag("aggregate", "rows") + tag("subject", "text") + tag("type", "COUNT_ALL");
    return new Step("GroupBy", tag("group", tag("field", tag("name", field))) + fields(count));
  }

  /** Holds all rows back until the last has come. */
  static Step holdAll() {
    return new Step(
        "BlockingTransform",
        tag("pass_all_rows", "Y")
            + tag("directory", "${java.io.tmpdir}")
            + tag("prefix", "hold")
            + tag("cache_size", 5_000_000));
  }

  /** Reads all of step {@code from}, then adds its text to each row with the same key. */
  static Step lookup(String from, String key, String result) {
    String match = tag("key", tag("name", key) + tag("field", key));
    String value =
        tag("value", tag("name", "text") + tag("rename", result) + tag("type", "String"));
    return new Step("StreamLookup", tag("from", from) + tag("lookup", match + value));
  }

  /** Asks the database for the owner of each row's account, a number from 1 to 20. */
  static Step askDatabase(String key) {
    String match = tag("key", tag("name", key) + tag("field", "id") + tag("condition", "="));
    String value =
        tag("value", tag("name", "owner") + tag("rename", "owner") + tag("type", "String"));
    return new Step(
        "DBLookup",
        tag("connection", Database.NAME) + tag("lookup", tag("table", "accounts") + match + value));
  }

  /** Sleeps for each row, as a step that calls a service waits. */
  static Step delay(int milliseconds) {
    return new Step("Delay", tag("timeout", milliseconds) + tag("scaletime", "milliseconds"));
  }

  /** Passes no row until another step has ended. */
  static Step waitFor(String step) {
    String awaited = tag("transform", tag("name", step) + tag("CopyNr", 0));
    return new Step("BlockUntilTransformsFinish", tag("transforms", awaited));
  }

  static Step discard() {
    return new Step("Dummy", "");
  }

  static String tag(String name, Object content) {
    return "<" + name + ">" + content + "</" + name + ">";
  }

  private static String fields(String field) {
    return tag("fields", tag("field", field));
  }

  private static Step filter(String condition) {
    return new Step(
        "FilterRows", tag("compare", tag("condition", tag("negated", "N") + condition)));
  }
}
