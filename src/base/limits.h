/* What weir refuses to go past. docs/formats.md states each of these. */
#pragma once

enum {
    LIMIT_EVENT_BYTES = 256 << 20,
    LIMIT_NESTING = 512,
    LIMIT_OPERATORS = 1000000,
    LIMIT_WORKERS = 1000000,
    LIMIT_CORES = 1000000,
    LIMIT_WINDOWS = 10000000,
    LIMIT_WINDOW_ROWS = 100000000,
    LIMIT_ACTIVITIES = 500000000, /* with messages; keeps every graph index within 32 bits */
    LIMIT_TASKS = 40000000,       /* each is at most 12 activities and messages */
    LIMIT_THREADS = 256,
};
