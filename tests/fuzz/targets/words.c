/* Short texts. The input is an option's name, a space, and up to three lines. Every parser of short
 * texts is given them; the option is parsed, and never acted on. */
#include "base/moment.h"
#include "base/secrets.h"
#include "base/spelling.h"
#include "base/units.h"
#include "base/utf8.h"
#include "engines/flink/answers.h"
#include "engines/flink/operator_text.h"
#include "engines/flink/rest.h"
#include "engines/spark/parts.h"
#include "engines/spark/plan_text.h"
#include "formats/line_batches.h"
#include "io/bucket.h"
#include "service/serve/site.h"
#include "targets/stand_ins.h"
#include "targets/targets.h"

#include <math.h>
#include <stdlib.h>

static void parse_quantities(Trial *trial, Slice text) {
    bool (*const parsers[])(Slice, double *, Error *) = {units_parse_seconds, units_parse_count,
                                                         units_parse_rate, units_parse_bytes};
    ShortText (*const writers[])(double) = {seconds_text, bytes_text,   count_text,
                                            figure_text,  percent_text, per_second_text};
    for (size_t i = 0; i < COUNT_OF(parsers); i++) {
        double quantity = NAN;
        if (!checked(trial, parsers[i](text, &quantity, &trial->error)))
            continue;
        require(isfinite(quantity) && quantity >= 0, "a quantity is out of range", text);
        for (size_t w = 0; w < COUNT_OF(writers); w++)
            require(*writers[w](quantity).text, "a quantity is not written", text);
    }
}

static void parse_moments(Trial *trial, const char *from, const char *to) {
    const Period frames[] = {{NAN, 1.8e9}, {1.8e9, 1.8e9 + 1e5}};
    for (size_t i = 0; i < COUNT_OF(frames); i++) {
        Period period;
        if (checked(trial, period_parse(from, *to ? to : NULL, frames[i], &period, &trial->error)))
            require(isfinite(period.start_s + period.end_s) && *moment_text(period.start_s).text,
                    "a moment is out of range", trial->input);
    }
}

static void read_locations(Trial *trial, const char *text) {
    spark_log_location(&trial->arena, text);
    if (bucket_is_location(text))
        checked(trial, bucket_refuse_keys(text, &trial->error));
    if (strstr(text, "://"))
        url_public(&trial->arena, text);
    FlinkRest rest;
    checked(trial, rest_open(&rest, &flink_api, text, &(ReadOptions){0}, &trial->error));
    rest_close(&rest);
}

static void read_plan_texts(Arena *arena, Slice text, Slice location) {
    const char *space = slice_find(text, " ");
    Slice name = {text.bytes, space ? (size_t)(space - text.bytes) : text.length};
    PlanNode node = {.name = arena_copy(arena, name), .kind = spark_node_kind(name)};
    spark_is_plumbing(name);
    spark_describe_node(arena, text, &node);
    spark_locate_scan(arena, location, &node);
    FlowLogic logic = {0};
    flink_window_period_s(text.bytes);
    flink_describe_operator(text.bytes, location.length % 3, &logic);
    flink_describe_shipping(text.bytes, &logic);
}

/* The lines are the path, the Host header and the Authorization header. */
static void serve_request(Trial *trial, const char *const *lines) {
    Dashboard dashboard;
    dashboard_start(&dashboard);
    dashboard_add(&dashboard, PANEL_JOB, lines[1]);
    Site site = {.access.token = "0123456789abcdef", .dashboard = &dashboard};
    checked(trial, access_set_address(&site.access, lines[0], &trial->error));
    access_allows_host(&site.access, lines[0]);
    if (*lines[0] == '/') {
        site_open(&site, &trial->error);
        blob_release(stand_in_request(lines[0], lines[1], lines[2]).body);
    }
    site_close(&site);
    dashboard_free(&dashboard);
}

bool try_words(Trial *trial) {
    Arena *arena = &trial->arena;
    const char *space = slice_find(trial->input, " ");
    Slice name = {trial->input.bytes, space ? (size_t)(space - trial->input.bytes) : 0};
    Slice rest = slice_after(trial->input, name.length + 1);
    parse_quantities(trial, rest);
    /* Each has memory of its own, so that a read past its end is seen. */
    const char *lines[3];
    for (size_t i = 0; i < COUNT_OF(lines); i++) {
        Slice line = take_line(&rest);
        lines[i] = memcpy(ARENA_NEW(arena, char, line.length + 1), line.bytes, line.length);
    }
    parse_moments(trial, lines[0], lines[1]);
    secrets_masked(arena, trial->input);
    read_locations(trial, lines[0]);
    read_plan_texts(arena, slice_of(lines[0]), slice_of(lines[1]));
    serve_request(trial, lines);
    spelling_consider(&(Spelling){.typed = lines[0]}, lines[1]);
    char printable[16];
    utf8_copy_printable(printable, sizeof printable, trial->input);
    return checked(
        trial, weir_options_set(trial->options, arena_copy(arena, name), lines[0], &trial->error));
}
