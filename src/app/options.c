#include "app/options.h"

#include "base/spelling.h"
#include "base/threads.h"

#include <stdlib.h>

/* In the order of the help. Each is declared beside the methods that read it. */
#define GROUPS(ROW)                                                                                \
    ROW(common_options)                                                                            \
    ROW(run_options)                                                                               \
    ROW(survey_options)                                                                            \
    ROW(cluster_options)                                                                           \
    ROW(follow_options)                                                                            \
    ROW(flow_options)                                                                              \
    ROW(stream_options)                                                                            \
    ROW(autoscale_options)                                                                         \
    ROW(query_options)                                                                             \
    ROW(model_options)                                                                             \
    ROW(serve_options)                                                                             \
    ROW(source_options)                                                                            \
    ROW(url_options)

#define DECLARE_GROUP(name) extern const OptionGroup name;
#define LIST_GROUP(name) &(name),
GROUPS(DECLARE_GROUP)
static const OptionGroup *const groups[] = {GROUPS(LIST_GROUP) NULL};

#define FOR_OPTIONS(group, row)                                                                    \
    for (const OptionGroup *const *(group) = groups; *(group); (group)++)                          \
        for (const Option *(row) = (*(group))->rows; (row)->name; (row)++)

/* 0 if there is no such command. */
static unsigned command_bit(const char *name) {
    static const char *const names[] = {"show",        "explain",   "predict", "size",
                                        "report",      "serve",     "diff",    "calibrate",
                                        "autoscale",   "record",    "history", "model collect",
                                        "model train", "model eval"};
    for (unsigned i = 0; i < COUNT_OF(names); i++)
        if (strcmp(name, names[i]) == 0)
            return 1U << i;
    return 0;
}

const Option *option_at(const char *command, size_t index, const char **heading) {
    unsigned bit = command_bit(command);
    FOR_OPTIONS (group, row) {
        *heading = (*group)->heading;
        if (row->commands & bit && !index--)
            return row;
    }
    return NULL;
}

const Option *option_find(const char *command, const char *name, Error *error) {
    unsigned bit = command_bit(command);
    Spelling spelling = {.typed = name};
    FOR_OPTIONS (group, row) {
        if (row->commands & bit && strcmp(row->name, name) == 0)
            return row;
        if (row->commands & bit)
            spelling_consider(&spelling, row->name);
    }
    if (!bit)
        error_usage(error, "there is no command \"%s\"; see weir --help", command);
    else if (spelling.nearest && *name != '-')
        error_usage(error, "%s has no flag --%s; did you mean --%s?", command, name,
                    spelling.nearest);
    else
        error_usage(error, "%s has no flag %s%s; see weir %s --help", command,
                    *name == '-' ? "" : "--", name, command);
    return NULL;
}

static bool set_row(Options *options, const Option *row, const char *value, Error *error) {
    Arena *arena = &options->arena;
    if (!row->parse(arena, slice_of(value), (char *)options + row->offset, error))
        return error_usage(error, "--%s: %s", row->name, error->message);
    ARRAY_PUSH(arena, options->given, (GivenOption){row, arena_copy(arena, slice_of(value))});
    return !arena->exhausted || error_no_memory(error);
}

bool options_set(Options *options, const char *name, const char *value, Error *error) {
    Spelling spelling = {.typed = name};
    const Option *found = NULL;
    FOR_OPTIONS (group, row) {
        if (row->parse && strcmp(row->name, name) == 0)
            found = row;
        else if (row->parse && !found)
            spelling_consider(&spelling, row->name);
    }
    /* A parser that fails may have stored part of the value. */
    Options trial = {0};
    bool is_valid = found ? set_row(&trial, found, value, error)
                          : error_usage(error, "there is no option \"%s\"%s", name,
                                        spelling_hint(&trial.arena, &spelling));
    arena_free(&trial.arena);
    return found && is_valid && set_row(options, found, value, error);
}

unsigned options_threads(const Options *options) {
    return options->read.threads ? options->read.threads : machine_cores();
}

void options_free(Options *options) {
    if (options)
        arena_free(&options->arena);
    free(options);
}

Options *options_copy(const Options *options, Error *error) {
    Options *copy = calloc(1, sizeof *copy);
    bool is_copied = copy || error_no_memory(error);
    for (size_t i = 0; is_copied && i < options->given.count; i++)
        is_copied =
            set_row(copy, options->given.items[i].row, options->given.items[i].value, error);
    if (!is_copied) {
        options_free(copy);
        return NULL;
    }
    copy->read.progress = options->read.progress;
    copy->read.progress_context = options->read.progress_context;
    copy->read.cancel = options->read.cancel;
    copy->notice = options->notice;
    copy->notice_context = options->notice_context;
    copy->stop = options->stop;
    return copy;
}

bool options_check(const Options *options, Usage usage, Arena *arena, Warnings *warnings,
                   Error *error) {
    const GivenOption *given = options->given.items;
    for (size_t i = 0; i < options->given.count; i++) {
        const Option *row = given[i].row;
        if (usage_heeds(usage, row->name, row->uses, error))
            continue;
        if (usage_depends_on(usage, row->uses))
            return false;
        size_t first = 0;
        while (given[first].row != row)
            first++;
        if (first == i)
            warnings_add(arena, warnings, "%s, so it changes nothing", error->message);
    }
    return !arena->exhausted || error_no_memory(error);
}

bool options_check_aloud(const Options *options, Usage usage, Error *error) {
    Arena scratch = {0};
    Warnings warnings = {0};
    bool is_fit = options_check(options, usage, &scratch, &warnings, error);
    for (size_t i = 0; is_fit && i < warnings.count; i++)
        give_notice(options, WEIR_WARNING, "%s", warnings.items[i].message);
    arena_free(&scratch);
    return is_fit;
}

void give_notice(const Options *options, weir_notice_kind kind, const char *format, ...) {
    Arena scratch = {0};
    Error line;
    va_list arguments;
    va_start(arguments, format);
    error_set(&line, "%s", arena_vprintf(&scratch, format, arguments));
    va_end(arguments);
    if (options->notice)
        options->notice(options->notice_context, kind, line.message);
    arena_free(&scratch);
}
