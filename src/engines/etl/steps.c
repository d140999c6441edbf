#include "engines/etl/steps.h"

#include "base/digits.h"

#include <strings.h>

enum {
    MAX_COUNT_DIGITS = 18
};

bool etl_flag(const XmlElement *parent, const char *path, bool if_absent) {
    Slice text = slice_trim(slice_of(xml_text(parent, path)));
    return text.length ? strchr("YyTt", text.bytes[0]) != NULL : if_absent;
}

bool etl_parse_count(const char *text, double *count) {
    Slice digits = slice_trim(slice_of(text));
    slice_take(&digits, "+");
    if (!digits.length || digits.length > MAX_COUNT_DIGITS || count_digits(digits) < digits.length)
        return false;
    *count = digits_value(digits);
    return true;
}

bool etl_has_type(const XmlElement *step, const char *types) {
    for (Slice rest = slice_of(types); rest.length;)
        if (slice_equals(slice_take_until(&rest, " "),
                         slice_trim(slice_of(xml_text(step, "type")))))
            return true;
    return false;
}

static bool sorts_within_groups(const XmlElement *sort) {
    for (const XmlElement *key = xml_find(sort, "fields/field"); key; key = xml_next(key))
        if (etl_flag(key, "presorted", false))
            return true;
    return false;
}

bool etl_step_blocks(const XmlElement *step) {
    if (etl_has_type(step, "SortRows"))
        return !sorts_within_groups(step);
    if (etl_has_type(step, "GroupBy"))
        return !xml_find(step, "group/field");
    if (etl_has_type(step, "TableInput")) /* all its input rows are the parameters of one query */
        return *xml_text(step, "lookup") && !etl_flag(step, "execute_each_row", false);
    return etl_has_type(step, "MemoryGroupBy UnivariateStats ReservoirSampling BlockingStep "
                              "BlockingTransform RuleAccumulator XMLJoin");
}

bool etl_step_names_targets(const XmlElement *step) {
    return etl_has_type(step, "SwitchCase") || *xml_text(step, "send_true_to") ||
           *xml_text(step, "send_false_to");
}

bool etl_step_distributes(const XmlElement *step) {
    return etl_step_names_targets(step) || etl_flag(step, "distribute", true);
}

bool etl_step_waits(const XmlElement *step) {
    return etl_has_type(
        step, "BlockUntilStepsFinish BlockUntilTransformsFinish StepsMetrics TransformsMetrics");
}

static bool names(const XmlElement *parent, const char *path, const char *step) {
    return strcasecmp(xml_text(parent, path), step) == 0;
}

static bool sources_values_from(const EtlDialect *dialect, const XmlElement *validator,
                                const char *input) {
    for (const XmlElement *rule = xml_find(validator, "validator_field"); rule;
         rule = xml_next(rule))
        if (etl_flag(rule, "is_sourcing_values", false) &&
            names(rule, dialect->sourcing_step, input))
            return true;
    return false;
}

static bool is_listed_before_last(const EtlDialect *dialect, const XmlElement *step,
                                  const char *input) {
    for (const XmlElement *listed = xml_find(step, dialect->listed_step); xml_next(listed);
         listed = xml_next(listed))
        if (names(listed, "name", input))
            return true;
    return false;
}

bool etl_step_reads_first(const EtlDialect *dialect, const XmlElement *step, const char *input,
                          bool is_first_input) {
    if (etl_has_type(step, "StreamLookup FuzzyMatch"))
        return names(step, "from", input);
    if (etl_has_type(step, "Append"))
        return names(step, "head_name", input);
    if (etl_has_type(step, "XMLJoin"))
        return names(step, dialect->xml_join_target, input);
    if (etl_has_type(step, "JoinRows"))
        return *xml_text(step, "main") ? !names(step, "main", input) : !is_first_input;
    if (etl_has_type(step, "Validator"))
        return sources_values_from(dialect, step, input);
    return etl_has_type(step, "PrioritizeStreams") && is_listed_before_last(dialect, step, input);
}

StepTraits etl_step_traits(const XmlElement *step) {
    StepTraits traits = {.uses_database = *xml_text(step, "connection") != '\0'};
    if (etl_has_type(step, "SortRows"))
        etl_parse_count(xml_text(step, "sort_size"), &traits.spills_past);
    return traits;
}

/* A count that is a variable is left to the run, which may well have set it otherwise. */
void etl_step_state_rows(const XmlElement *step, FlowOperator *op) {
    double count = 0;
    if (!op->parallelism)
        return;
    if (etl_has_type(step, "DataGrid")) {
        for (const XmlElement *line = xml_find(step, "data/line"); line; line = xml_next(line))
            count++;
        op->records = count * op->parallelism;
    } else if (etl_has_type(step, "RowGenerator") && etl_flag(step, "never_ending", false)) {
        if (etl_parse_count(xml_text(step, "interval_in_ms"), &count) && count > 0)
            op->rate_per_s = op->parallelism * 1000 / count;
    } else if (etl_has_type(step, "RowGenerator") &&
               etl_parse_count(xml_text(step, "limit"), &count)) {
        op->records = count * op->parallelism;
    }
}
