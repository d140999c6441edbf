#include "app/answer.h"

#include "app/job.h"

#include <errno.h>
#include <stdlib.h>

Answer *answer_new(const Job *job, Error *error) {
    Answer *answer = calloc(1, sizeof *answer);
    if (!answer) {
        error_no_memory(error);
        return NULL;
    }
    if (job)
        warnings_copy(&answer->arena, &answer->warnings, &job->warnings);
    return answer;
}

Answer *answer_finish(Answer *answer, bool succeeded, Error *error) {
    if (answer && answer->arena.exhausted)
        succeeded = error_no_memory(error);
    if (succeeded)
        return answer;
    answer_free(answer);
    return NULL;
}

bool finish_writing(FILE *file, Error *error) {
    return (fflush(file) == 0 && !ferror(file)) ||
           error_system(error, "cannot write the output", errno ? errno : EIO);
}

static void write_warnings(JsonWriter *json, const char *key, const Warnings *warnings,
                           bool only_caveats) {
    json_open_array(json, key);
    for (size_t i = 0; i < warnings->count; i++)
        if (warnings->items[i].is_caveat || !only_caveats)
            json_string(json, NULL, warnings->items[i].message);
    json_close_array(json);
}

void answer_write_member(JsonWriter *json, const char *key, const Answer *answer) {
    json_open_object(json, key);
    if (warnings_first_caveat(&answer->warnings))
        write_warnings(json, "cannot_tell", &answer->warnings, true);
    if (answer->is_size)
        json_boolean(json, "meets_target", answer->meets_target);
    answer->write_json(json, answer->content);
    write_warnings(json, "warnings", &answer->warnings, false);
    json_close_object(json);
}

void answer_write_text(Page *page, const Answer *answer) {
    page->has_caveat = false;
    for (size_t i = 0; i < answer->warnings.count; i++) {
        const Warning *warning = &answer->warnings.items[i];
        if (!warning->is_caveat)
            continue;
        page_paragraph(page, TONE_STRONG, "%s%s.",
                       page->has_caveat ? "Also, " : "weir cannot tell: ", warning->message);
        page->has_caveat = true;
    }
    if (page->has_caveat) {
        page_paragraph(page, TONE_PLAIN, "What follows takes no account of that.");
        page_blank_line(page);
    }
    answer->write_text(page, answer->content);
}

bool output_is_text_or_json(weir_output output, Error *error) {
    return output == WEIR_TEXT || output == WEIR_COLOUR_TEXT || output == WEIR_JSON ||
           error_usage(error, "this can be written as text or JSON only");
}

bool answer_write(const Answer *answer, weir_output output, FILE *file, Error *error) {
    if (output == WEIR_JSON) {
        flockfile(file); /* once, not for each value */
        answer_write_member(&(JsonWriter){.file = file}, NULL, answer);
        funlockfile(file);
        putc('\n', file);
        return finish_writing(file, error);
    }
    if (!output_is_text_or_json(output, error))
        return false;
    Page page = {.file = file, .colour = output == WEIR_COLOUR_TEXT};
    answer_write_text(&page, answer);
    bool exhausted = page.scratch.exhausted;
    arena_free(&page.scratch);
    return exhausted ? error_no_memory(error) : finish_writing(file, error);
}

void answer_free(Answer *answer) {
    if (!answer)
        return;
    for (size_t i = 0; i < answer->jobs.count; i++)
        job_free(answer->jobs.items[i]);
    options_free(answer->options);
    arena_free(&answer->arena);
    free(answer);
}
