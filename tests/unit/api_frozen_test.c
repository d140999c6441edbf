/* What programs that are already built rely on. Add to this file; change nothing in it. */
#include <weir/weir.h>

#include "support/testing.h"

/* clang-format off */
#define FUNCTIONS(F)                                                                               \
    F(const char *, weir_version, (void)) \
    F(bool, weir_check, (const char *const *, size_t, const char *, const weir_options *, weir_error *)) \
    F(bool, weir_flag_at, (const char *, size_t, weir_flag *)) \
    F(bool, weir_flag_find, (const char *, const char *, weir_flag *, weir_error *)) \
    F(bool, weir_model_collect, (weir_job *const *, size_t, const char *, const weir_options *, weir_output, FILE *, weir_error *)) \
    F(bool, weir_model_evaluate, (const char *const *, size_t, const weir_options *, weir_output, FILE *, weir_error *)) \
    F(bool, weir_model_train, (const char *const *, size_t, const char *, const weir_options *, weir_output, FILE *, weir_error *)) \
    F(bool, weir_open, (const char *, const weir_options *, weir_job **, weir_survey **, weir_error *)) \
    F(bool, weir_save, (const char *, weir_writer *, const void *, weir_error *)) \
    F(weir_options *, weir_options_new, (void)) \
    F(bool, weir_options_set, (weir_options *, const char *, const char *, weir_error *)) \
    F(void, weir_options_free, (weir_options *)) \
    F(void, weir_options_on_progress, (weir_options *, weir_progress *, void *)) \
    F(void, weir_options_on_notice, (weir_options *, weir_notice *, void *)) \
    F(void, weir_options_cancel, (weir_options *)) \
    F(void, weir_options_stop_when, (weir_options *, weir_stop *, void *)) \
    F(weir_job *, weir_job_open, (const char *, const weir_options *, weir_error *)) \
    F(const char *, weir_job_format, (const weir_job *)) \
    F(const char *, weir_job_warning, (const weir_job *, size_t)) \
    F(bool, weir_job_write, (const weir_job *, weir_output, FILE *, weir_error *)) \
    F(void, weir_job_free, (weir_job *)) \
    F(weir_explanation *, weir_explain, (const weir_job *, const weir_options *, weir_error *)) \
    F(double, weir_explanation_duration_s, (const weir_explanation *)) \
    F(const char *, weir_explanation_row, (const weir_explanation *, const char *, size_t, double *, double *)) \
    F(const char *, weir_explanation_finding, (const weir_explanation *, size_t, const char **, double *)) \
    F(const char *, weir_explanation_warning, (const weir_explanation *, size_t)) \
    F(bool, weir_explanation_write, (const weir_explanation *, weir_output, FILE *, weir_error *)) \
    F(void, weir_explanation_free, (weir_explanation *)) \
    F(weir_prediction *, weir_predict, (const weir_job *, const weir_options *, weir_error *)) \
    F(size_t, weir_prediction_count, (const weir_prediction *)) \
    F(double, weir_prediction_response_time_s, (const weir_prediction *, size_t, double *, double *)) \
    F(const char *, weir_prediction_warning, (const weir_prediction *, size_t)) \
    F(bool, weir_prediction_write, (const weir_prediction *, weir_output, FILE *, weir_error *)) \
    F(void, weir_prediction_free, (weir_prediction *)) \
    F(weir_sizing *, weir_size, (const weir_job *, const weir_options *, weir_error *)) \
    F(bool, weir_sizing_meets_target, (const weir_sizing *)) \
    F(unsigned, weir_sizing_cores, (const weir_sizing *)) \
    F(const char *, weir_sizing_warning, (const weir_sizing *, size_t)) \
    F(bool, weir_sizing_write, (const weir_sizing *, weir_output, FILE *, weir_error *)) \
    F(void, weir_sizing_free, (weir_sizing *)) \
    F(bool, weir_report_write, (const weir_job *, const weir_options *, weir_output, FILE *, weir_error *)) \
    F(weir_difference *, weir_diff, (const weir_job *, const weir_job *, const weir_options *, weir_error *)) \
    F(bool, weir_difference_is_over_limit, (const weir_difference *)) \
    F(const char *, weir_difference_warning, (const weir_difference *, size_t)) \
    F(bool, weir_difference_write, (const weir_difference *, weir_output, FILE *, weir_error *)) \
    F(void, weir_difference_free, (weir_difference *)) \
    F(weir_calibration *, weir_calibrate, (weir_job *const *, size_t, const weir_options *, weir_error *)) \
    F(const char *, weir_calibration_warning, (const weir_calibration *, size_t)) \
    F(bool, weir_calibration_write, (const weir_calibration *, weir_output, FILE *, weir_error *)) \
    F(void, weir_calibration_free, (weir_calibration *)) \
    F(weir_survey *, weir_survey_open, (const char *, const weir_options *, weir_error *)) \
    F(const char *, weir_survey_source, (const weir_survey *, size_t)) \
    F(const char *, weir_survey_warning, (const weir_survey *, size_t)) \
    F(bool, weir_survey_write, (const weir_survey *, weir_output, FILE *, weir_error *)) \
    F(bool, weir_survey_write_report, (const weir_survey *, const weir_options *, weir_output, FILE *, weir_error *)) \
    F(void, weir_survey_free, (weir_survey *)) \
    F(bool, weir_follow, (const char *, const weir_options *, weir_output, FILE *, weir_error *)) \
    F(bool, weir_autoscale, (const char *, const weir_options *, weir_output, FILE *, weir_error *)) \
    F(bool, weir_record, (const char *, const char *, const weir_options *, weir_output, FILE *, weir_error *)) \
    F(bool, weir_serve, (const char *const *, size_t, const weir_options *, weir_error *)) \
    F(bool, weir_history_write, (const weir_options *, weir_output, FILE *, weir_error *))

/* NOLINTBEGIN(bugprone-macro-parentheses): types take none */
#define SAME(value, Type) _Static_assert(_Generic(value, Type: 1, default: 0), #value " has changed")
#define HAS_SIGNATURE(Result, name, parameters) SAME(&name, Result (*) parameters);
#define NAME_OF(Result, name, parameters) #name,
/* NOLINTEND(bugprone-macro-parentheses) */

FUNCTIONS(HAS_SIGNATURE)
SAME((weir_progress *)0, void (*)(void *, double, double));
SAME((weir_notice *)0, void (*)(void *, weir_notice_kind, const char *));
SAME((weir_stop *)0, bool (*)(void *));
/* clang-format on */

static void values_and_layouts_stay(void **state) {
    (void)state;
    const int values[][2] = {{WEIR_OK, 0},       {WEIR_FAILED, 1},      {WEIR_USAGE, 2},
                             {WEIR_TEXT, 0},     {WEIR_COLOUR_TEXT, 1}, {WEIR_JSON, 2},
                             {WEIR_DOT, 3},      {WEIR_FLOW, 4},        {WEIR_CSV, 5},
                             {WEIR_HTML, 6},     {WEIR_NOTE, 0},        {WEIR_WARNING, 1},
                             {WEIR_LISTENING, 2}};
    for (size_t i = 0; i < COUNT_OF(values); i++)
        assert_int_equal(values[i][0], values[i][1]);
    typedef struct {
        int status;
        char message[1024];
        long long reserved[4];
    } FirstError;
    assert_int_equal(sizeof(weir_error), sizeof(FirstError));
    assert_int_equal(offsetof(weir_error, status), offsetof(FirstError, status));
    assert_int_equal(offsetof(weir_error, message), offsetof(FirstError, message));
}

/* tests/package/install.sh holds that list against the header and the libraries. */
static void the_exported_functions_are_these(void **state) {
    (void)state;
    static const char *const names[] = {FUNCTIONS(NAME_OF)};
    FILE *map = fopen("packaging/exports.map", "r");
    assert_non_null(map);
    size_t exported = 0;
    for (char word[200]; fscanf(map, "%199s", word) == 1;) {
        if (!slice_starts_with(slice_of(word), "weir_"))
            continue;
        word[strcspn(word, ";")] = '\0';
        size_t i = 0;
        while (i < COUNT_OF(names) && strcmp(names[i], word) != 0)
            i++;
        if (i == COUNT_OF(names))
            fail_msg("%s is exported, but its signature is not pinned here", word);
        exported++;
    }
    fclose(map);
    assert_int_equal(exported, COUNT_OF(names));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(values_and_layouts_stay),
        cmocka_unit_test(the_exported_functions_are_these),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
