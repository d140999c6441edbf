#include "engines/spark/properties.h"

#include "base/digits.h"

#include <ctype.h>
#include <xxhash.h>

enum {
    LONGEST_NUMBER = 15,
    LONGEST_WORDS = 120
};

static bool has_prefix(Slice key, const char *const *prefixes) {
    while (*prefixes && !slice_starts_with(key, *prefixes))
        prefixes++;
    return *prefixes;
}

static bool is_of_one_run(Slice key) {
    static const char *const prefixes[] = {"spark.app.",
                                           "spark.driver.host",
                                           "spark.driver.port",
                                           "spark.driver.appUIAddress",
                                           "spark.driver.bindAddress",
                                           "spark.executor.id",
                                           "spark.repl.",
                                           "spark.org.apache.hadoop.yarn.",
                                           "spark.ui.proxyBase",
                                           "spark.yarn.app.",
                                           "spark.yarn.historyServer.",
                                           "spark.kubernetes.driver.pod.name",
                                           "spark.kubernetes.executor.podNamePrefix",
                                           "spark.databricks.clusterUsageTags.",
                                           "spark.databricks.sparkContextId",
                                           "spark.glue.JOB_RUN_ID",
                                           NULL};
    return has_prefix(key, prefixes);
}

/* Anyone may put a secret under any key. Only Spark's own tuning has words that are safe to show.
 */
static bool is_harmless(Slice key, Slice value) {
    static const char *const tuning[] = {"spark.sql.",
                                         "spark.io.",
                                         "spark.scheduler.",
                                         "spark.shuffle.",
                                         "spark.serializer",
                                         "spark.submit.",
                                         "spark.plugins",
                                         "spark.eventLog.compression",
                                         NULL};
    static const char *const logins[] = {"spark.sql.catalog.", "spark.sql.hive.", NULL};
    size_t digits = 0, plain = 0;
    while (digits < value.length &&
           (is_digit(value.bytes[digits]) || strchr(".-", value.bytes[digits])))
        digits++;
    while (plain < value.length &&
           (isalnum((unsigned char)value.bytes[plain]) || strchr(".,_-", value.bytes[plain])))
        plain++;
    bool is_quantity = digits && value.length <= MIN(digits + strlen("min"), LONGEST_NUMBER);
    bool is_word =
        value.length <= LONGEST_WORDS && has_prefix(key, tuning) && !has_prefix(key, logins);
    return plain == value.length &&
           (is_quantity || is_word || slice_is(value, "true") || slice_is(value, "false"));
}

void spark_list_property(Arena *arena, const Slice pair[2], SparkPropertyList *list) {
    if (is_of_one_run(pair[0]))
        return;
    Slice value = slice_trim(pair[1]);
    Property property = {arena_copy(arena, pair[0]), NULL, XXH3_64bits(value.bytes, value.length)};
    if (is_harmless(pair[0], value))
        property.text = arena_copy(arena, value);
    ARRAY_PUSH(arena, *list, property);
}
