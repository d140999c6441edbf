#include "service/serve/question.h"

const char *const question_flags[QUESTION_FLAG_COUNT] = {
    "query",     "job-group",      "from",  "to",         "step",     "cores",
    "executors", "executor-cores", "price", "data-scale", "speedup",  "deadline",
    "hosts",     "link",           "lose",  "load",       "scheduler"};

void loaded_source_free(LoadedSource *loaded) {
    blob_release(loaded->body);
    arena_free(&loaded->metrics.arena);
    arena_free(&loaded->arena);
    *loaded = (LoadedSource){0};
}
