#include "api/call.h"
#include "app/safeguards.h"
#include "io/output_file.h"

#include <stdlib.h>

static bool is_cancelled(void *options) {
    return ((Options *)options)->is_cancelled;
}

weir_options *weir_options_new(void) {
    Options *options = calloc(1, sizeof *options);
    if (options)
        options->read.cancel = (StopCheck){is_cancelled, options};
    return options;
}

bool weir_options_set(weir_options *options, const char *name, const char *value,
                      weir_error *error) {
    CALL_BEGIN();
    return call_end(call, IS_GIVEN(options) && IS_GIVEN(name) &&
                              options_set(options, name, value ? value : "", error));
}

void weir_options_on_progress(weir_options *options, weir_progress *callback, void *context) {
    if (!options)
        return;
    options->read.progress = callback;
    options->read.progress_context = context;
}

void weir_options_on_notice(weir_options *options, weir_notice *callback, void *context) {
    if (!options)
        return;
    options->notice = callback;
    options->notice_context = context;
}

void weir_options_stop_when(weir_options *options, weir_stop *callback, void *context) {
    if (options)
        options->stop = (StopCheck){callback, context};
}

void weir_options_cancel(weir_options *options) {
    if (options)
        options->is_cancelled = true;
}

void weir_options_free(weir_options *options) {
    options_free(options);
}

static bool describe(const Option *row, const char *heading, weir_flag *flag) {
    if (row && flag)
        *flag = (weir_flag){row->name, row->value, row->help, heading};
    return row != NULL;
}

bool weir_flag_at(const char *command, size_t index, weir_flag *flag) {
    const char *heading = NULL;
    const Option *row = command ? option_at(command, index, &heading) : NULL;
    return describe(row, heading, flag);
}

bool weir_flag_find(const char *command, const char *name, weir_flag *flag, weir_error *error) {
    CALL_BEGIN();
    return call_end(call, IS_GIVEN(command) && IS_GIVEN(name) &&
                              describe(option_find(command, name, error), NULL, flag));
}

bool weir_check(const char *const *sources, size_t source_count, const char *path,
                const weir_options *options, weir_error *error) {
    CALL_BEGIN();
    options = or_defaults(options);
    return call_end(call, ARE_GIVEN(sources, source_count) &&
                              safeguard_credentials(sources, source_count, options, error) &&
                              (!path || strcmp(path, "-") == 0 ||
                               (safeguard_output(path, sources, source_count, options, error) &&
                                output_file_check(path, error))));
}

bool weir_save(const char *path, weir_writer *write, const void *context, weir_error *error) {
    CALL_BEGIN();
    return call_end(call, IS_GIVEN(path) && (write ? output_file_write(path, write, context, error)
                                                   : is_given(NULL, "write", error)));
}
