/* Several targets are the same function, and differ in the inputs that they start from. */
#include "targets/targets.h"

#include "app/options.h"
#include "app/query/model.h"
#include "formats/model_file.h"
#include "io/text.h"
#include "targets/questions.h"
#include "targets/stored.h"

enum {
    MOST_UNPACKED_BYTES = 1 << 20,
    MOST_PARTS = 8
};

static bool try_file(Trial *trial) {
    return read_and_ask(trial, trial_source(trial));
}

/* As it is, unless it starts with a digit. */
static bool try_protobuf(Trial *trial) {
    const char *text = arena_copy(&trial->arena, trial->content);
    if (*text >= '0' && *text <= '9')
        trial->content = protobuf_of_text(&trial->arena, text);
    return try_file(trial);
}

static bool try_following(Trial *trial) {
    weir_options_set(trial->options, "wait", "100ms", NULL);
    weir_options_set(trial->options, "duration", "2s", NULL);
    weir_options_set(trial->options, "window", "50ms", NULL);
    weir_output output = trial->input.length % 2 ? WEIR_JSON : WEIR_TEXT;
    if (!trial_set_options(trial))
        return false;
    /* A screen is drawn with controls. */
    bool followed =
        weir_follow(trial_source(trial), trial->options, output, trial->output, &trial->error);
    return trial->options->has_screen ? checked(trial, followed)
                                      : checked_output(trial, output, followed);
}

static bool unpack_part(Trial *trial, Source *source, size_t part) {
    Slice head, text;
    if (!source_part_head(source, part, &head, &trial->error) ||
        !text_decode(&trial->arena, head, &text, &trial->error))
        return false;
    require(text_is_unicode(text), "decoded text is not UTF-8", text);
    Stream *stream = text_open_part(source, part, &trial->error);
    char buffer[4099];
    ptrdiff_t count = stream ? 1 : -1;
    for (size_t total = 0; count > 0 && total < MOST_UNPACKED_BYTES; total += (size_t)count)
        count = stream_read(stream, buffer, sizeof buffer, &trial->error);
    stream_close(stream);
    return count >= 0;
}

/* Codecs, archives and encodings. The last part comes first, which makes an archive seek. */
static bool try_unpacking(Trial *trial) {
    Source *source =
        source_open(trial_file(trial, "source", trial->input), NULL, NULL, &trial->error);
    bool unpacked = source;
    for (size_t part = source ? MIN(source_part_count(source), MOST_PARTS) : 0; part--;)
        unpacked &= checked(trial, unpack_part(trial, source, part));
    source_close(source);
    return source ? unpacked : checked(trial, false);
}

/* A data set, which a changed model may be scored on. */
static bool try_model(Trial *trial) {
    if (!slice_starts_with(trial->content, "{"))
        return checked(trial, model_parse(&trial->arena, "model", trial->content, &(Model){0},
                                          &trial->error)) ||
               try_file(trial);
    const char *data_set = trial_source(trial);
    if (!trial_set_options(trial))
        return false;
    Answer *report = model_evaluate(&data_set, 1, trial->options, &trial->error);
    bool evaluated = checked(trial, report);
    if (evaluated)
        WRITE_BOTH_WAYS(trial, answer_write, report);
    answer_free(report);
    return evaluated;
}

static const Target targets[] = {
    {"spark", try_file},        {"trace", try_file},     {"live", try_following},
    {"xplane", try_protobuf},   {"flow", try_file},      {"etl", try_file},
    {"flink", try_file},        {"ds2", try_file},       {"model", try_model},
    {"packing", try_unpacking}, {"servers", try_server}, {"words", try_words},
    {"heron", try_file},        {"cluster", try_file},
};

const Target *target_named(const char *name) {
    for (size_t i = 0; i < COUNT_OF(targets); i++)
        if (strcmp(targets[i].name, name) == 0)
            return &targets[i];
    return NULL;
}
