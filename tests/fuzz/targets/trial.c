#include "targets/trial.h"

#include "base/utf8.h"
#include "formats/line_batches.h"
#include "io/json_tree.h"
#include "targets/stand_ins.h"
#include "targets/stored.h"

#include <stdlib.h>
#include <sys/stat.h>

#define SECTION_MARK "\n@@"

enum {
    MOST_SECTIONS = 64,
    MOST_OUTPUT_BYTES = 128 << 10,
    MOST_EVIDENCE_BYTES = 2000
};

static const char harmless_options[] =
    " format from to query job-group window screen by fail-over cores executors executor-cores"
    " data-scale price since match host-cores speedup deadline movable parallelism"
    " records machines rate utilization block formulas reorder job min max exclude slots align"
    " ignore percentile patch task-manager-slots label utilization-min utilization-max catch-up"
    " restart-time warm-up scale-down-delay scale-down-limit lag-threshold interval target-ratio"
    " activation quiet-period last objective latency samples apply allow-reorder allow-state-loss"
    " allow-other-autoscaler hosts link lose load scheduler slowdown survive ";
static const char file_options[] = " run calibration topology source-rates operator-rates "
                                   "token-file credentials-file cluster recorded-on ";

void require(bool condition, const char *what, Slice evidence) {
    if (condition)
        return;
    fprintf(stderr, "FAULT: %s: %.*s\n", what, (int)MIN(evidence.length, MOST_EVIDENCE_BYTES),
            evidence.bytes);
    abort();
}

static void require_printable(Slice line) {
    for (Slice rest = line; rest.length;) {
        Slice from = rest;
        require(!utf8_is_control(utf8_next(&rest)), "a control character is printed", from);
    }
}

bool checked(Trial *trial, bool succeeded) {
    if (succeeded) {
        trial->error = (Error){0};
        return true;
    }
    Slice message = slice_of(trial->error.message);
    require(trial->error.status != WEIR_OK && message.length, "a failure gives no reason", message);
    require(!slice_find(message, "out of memory") || slice_find(trial->input, "out of memory"),
            "a small input uses up the memory", message);
    require_printable(message);
    return false;
}

Slice trial_take_output(Trial *trial) {
    fflush(trial->output);
    long length = ftell(trial->output);
    rewind(trial->output);
    return (Slice){trial->written, (size_t)CLAMP(length, 0, MOST_OUTPUT_BYTES)};
}

bool checked_output(Trial *trial, weir_output output, bool succeeded) {
    for (Slice rest = trial_take_output(trial); succeeded && rest.length;) {
        Arena scratch = {0};
        Slice line = take_line(&rest);
        if (output == WEIR_JSON)
            require(json_tree_parse(&scratch, line), "the output is not JSON", line);
        else
            require_printable(line);
        arena_free(&scratch);
    }
    return checked(trial, succeeded);
}

Section *trial_section(const Trial *trial, const char *name, const Section *previous) {
    Section *sections = trial->sections.items;
    for (size_t i = previous ? (size_t)(previous - sections) + 1 : 0; i < trial->sections.count;
         i++)
        if (strcmp(sections[i].name, name) == 0)
            return &sections[i];
    return NULL;
}

const char *trial_path(Trial *trial, const char *name) {
    const char *path = arena_printf(&trial->arena, "%s/%s", trial->folder, name);
    ARRAY_PUSH(&trial->arena, trial->paths, path);
    return path;
}

const char *trial_file(Trial *trial, const char *name, Slice content) {
    const char *path = trial_path(trial, name);
    FILE *file = fopen(path, "wb");
    require(file && fwrite(content.bytes, 1, content.length, file) == content.length &&
                fclose(file) == 0,
            "cannot write", slice_of(path));
    return path;
}

static bool is_plain_name(const char *name) {
    size_t length = strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789_-.");
    return length && length < 100 && !name[length] && *name != '.';
}

const char *trial_source(Trial *trial) {
    const char *folder = NULL;
    for (Section *file = NULL; (file = trial_section(trial, "file", file));) {
        if (!folder)
            mkdir(folder = trial_path(trial, "folder"), S_IRWXU);
        if (is_plain_name(file->value))
            trial_file(trial, arena_printf(&trial->arena, "folder/%s", file->value), file->body);
    }
    if (folder && trial->content.length)
        trial_file(trial, "folder/source", trial->content);
    return folder ? folder : trial_file(trial, "source", trial->content);
}

static bool set_option(Trial *trial, const Section *section) {
    const char *name = section->name, *value = section->value;
    const char *word = arena_printf(&trial->arena, " %s ", name);
    if (!is_plain_name(name))
        return true;
    if (strstr(file_options, word))
        value = trial_file(trial, name, section->body);
    else if (strcmp(name, "history") == 0)
        value = history_of_rows(trial, section->body);
    else if (strcmp(name, "model") == 0)
        value = model_with_changes(trial, section->body);
    else if (!strstr(harmless_options, word))
        return true;
    return checked(trial, weir_options_set(trial->options, name, value, &trial->error));
}

bool trial_set_options(Trial *trial) {
    for (size_t i = 0; i < trial->sections.count; i++)
        if (!set_option(trial, &trial->sections.items[i]))
            return false;
    return true;
}

/* Takes what comes before the next section. */
static Slice take_body(Slice *rest) {
    const char *mark = slice_find(*rest, SECTION_MARK);
    Slice body = {rest->bytes, mark ? (size_t)(mark - rest->bytes) : rest->length};
    *rest = slice_after(*rest, body.length + strlen(SECTION_MARK));
    return body;
}

static void split_sections(Trial *trial) {
    Arena *arena = &trial->arena;
    Slice rest = trial->input;
    trial->content = take_body(&rest);
    while (rest.length && trial->sections.count < MOST_SECTIONS) {
        Slice body = take_body(&rest), head = take_line(&body);
        const char *equals = slice_find(head, "=");
        Slice name = {head.bytes, equals ? (size_t)(equals - head.bytes) : head.length};
        ARRAY_PUSH(arena, trial->sections,
                   (Section){arena_copy(arena, name),
                             arena_copy(arena, slice_after(head, name.length + 1)), body, 0});
    }
}

bool trial_run(const Target *target, Slice input, bool asks_everything, Error *refusal) {
    static char written[MOST_OUTPUT_BYTES];
    Trial trial = {.input = input,
                   .written = written,
                   .options = weir_options_new(),
                   .asks_everything = asks_everything};
    const char *temporary = getenv("TMPDIR");
    trial.folder = mkdtemp((char *)arena_printf(&trial.arena, "%s/weir-fuzz-XXXXXX",
                                                temporary && *temporary ? temporary : "/tmp"));
    trial.output = fmemopen(written, sizeof written, "w");
    require(trial.folder && trial.output && weir_options_set(trial.options, "threads", "1", NULL),
            "cannot set up", slice_of(target->name));
    split_sections(&trial);
    stand_in_for(&trial);
    bool accepted = target->run(&trial);
    stand_in_for(NULL);
    *refusal = trial.error;
    while (trial.paths.count)
        remove(trial.paths.items[--trial.paths.count]);
    remove(trial.folder);
    fclose(trial.output);
    weir_options_free(trial.options);
    arena_free(&trial.arena);
    return accepted;
}
