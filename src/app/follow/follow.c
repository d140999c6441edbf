#include "app/follow/follow.h"

#include "app/answer.h"
#include "app/explain.h"
#include "app/stream/explain_stream.h"
#include "engines/live.h"
#include "report/explain/followed.h"

static const double DEFAULT_WAIT_S = 2, LONGEST_WAIT_S = 86400;

typedef struct {
    const Options *options;
    weir_output output;
    FILE *file;
    Screen screen;
} WindowPrinter;

static bool write_window(void *context, const FollowedWindow *told, Error *error) {
    WindowPrinter *printer = context;
    FollowedWindow window = *told;
    if (!explain_grouping(printer->options, window.explanation.run, &window.explanation.shown,
                          error))
        return false;
    Page page = {.file = printer->file, .colour = printer->output == WEIR_COLOUR_TEXT};
    bool has_memory = true;
    if (printer->output == WEIR_JSON) {
        json_object(&(JsonWriter){.file = printer->file}, followed_write_json, &window);
        putc('\n', printer->file);
    } else if (printer->options->has_screen) {
        has_memory = screen_draw(&printer->screen, &page, &window);
    } else {
        page_line(&page, TONE_PLAIN, "%s", followed_line(&page.scratch, &window));
    }
    has_memory &= !page.scratch.exhausted;
    arena_free(&page.scratch);
    return has_memory ? finish_writing(printer->file, error) : error_no_memory(error);
}

/* The next screen would wipe it out. */
static void notify(void *context, weir_notice_kind kind, const char *message) {
    WindowPrinter *printer = context;
    if (kind == WEIR_WARNING)
        snprintf(printer->screen.notice, sizeof printer->screen.notice, "warning: %s", message);
    give_notice(printer->options, kind, "%s", message);
}

bool follower_set_up(const char *source, const Options *options, const StopCheck *stop,
                     Follower *follower, Error *error) {
    double wait_s = options->wait_s > 0 ? options->wait_s : DEFAULT_WAIT_S;
    *follower = (Follower){.location = source,
                           .read = options->read,
                           .wait_ns = (int64_t)(MIN(wait_s, LONGEST_WAIT_S) * 1e9),
                           .duration_s = options->stream.duration_s,
                           .stop = stop};
    if (!explain_window_ns(options, &follower->window_ns, error))
        return false;
    follower->window_ns = follower->window_ns ? follower->window_ns : NS_PER_S;
    return true;
}

bool follow_source(const char *source, const Options *options, weir_output output, FILE *file,
                   Error *error) {
    WindowPrinter printer = {options, output, .file = file};
    if (options->trace_path || options->read.steps)
        return error_usage(error, "--%s needs the whole run, so it excludes --follow",
                           options->trace_path ? "trace-out" : "step");
    Follower follower;
    Grouping shown;
    if (!explain_grouping(options, true, &shown, error) ||
        !follower_set_up(source, options, &options->stop, &follower, error))
        return false;
    const Engine *engine = http_is_url(source) ? engine_at(source, &options->read) : NULL;
    bool is_cluster = engine != NULL;
    Usage usage = {"--follow", FOLLOWING | SURVEY, is_cluster ? FOLLOW_STREAM : FOLLOW_TIMELINE};
    if (!options_check_aloud(options, usage, error))
        return false;
    if (is_cluster)
        return follow_stream(engine->collector, source, options, output, file, error);
    follower.tell = write_window;
    follower.notify = notify;
    follower.context = &printer;
    return follow(&follower, error);
}
