/* What weir refuses to go past. docs/formats.md states each of these. */
#pragma once

enum {
    LIMIT_EVENT_BYTES = 256 << 20,
    LIMIT_NESTING = 512,
    LIMIT_VALUES = 20000000, /* in one YAML or XML file; each takes about 100 bytes */
    LIMIT_CALL_DEPTH = 32,   /* of workflows that call each other */
    LIMIT_CALLS = 10000,     /* files that one workflow has read, in all */
    LIMIT_OPERATORS = 1000000,
    LIMIT_WORKERS = 1000000,
    LIMIT_HOSTS = 1000000,
    LIMIT_CORES = 1000000,
    LIMIT_WINDOWS = 10000000,
    LIMIT_WINDOW_CUTS = 100000000,
    LIMIT_ACTIVITIES = 250000000, /* with messages; keeps every graph index within its bits */
    LIMIT_TASKS = 20000000,       /* each is at most 12 activities and messages */
    LIMIT_THREADS = 256,
};
