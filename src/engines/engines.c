#include "engines/engine.h"

#define ENGINES(ROW)                                                                               \
    ROW(spark_engine)                                                                              \
    ROW(flink_engine)                                                                              \
    ROW(storm_engine)                                                                              \
    ROW(heron_engine)                                                                              \
    ROW(timely_engine)                                                                             \
    ROW(etl_engine)                                                                                \
    ROW(tensorflow_engine)                                                                         \
    ROW(pytorch_engine)                                                                            \
    ROW(bazel_engine)

#define ENGINE_DECLARATION(name) extern const Engine name;
#define ENGINE_ADDRESS(name) &(name),
ENGINES(ENGINE_DECLARATION)
const Engine *const engines[] = {ENGINES(ENGINE_ADDRESS) NULL};

const Engine *engine_named(const char *name) {
    for (const Engine *const *engine = engines; *engine; engine++)
        if ((*engine)->collector && strcmp((*engine)->name, name) == 0)
            return *engine;
    return NULL;
}

const Engine *engine_of(const Vocabulary *vocabulary) {
    const Engine *found = NULL;
    for (const Engine *const *engine = engines; *engine; engine++)
        if ((*engine)->collector && (!found || (*engine)->vocabulary == vocabulary))
            found = *engine;
    return found;
}
