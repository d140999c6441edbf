/* The options of every command, parsed. Whatever was not given is zero. */
#pragma once

#include "read/format.h"

typedef struct {
    const char *name;
    double value;
} NamedNumber;

typedef ARRAY(NamedNumber) NamedNumbers;

typedef struct weir_options {
    Arena arena;
    ReadOptions read;
    double window_s;
    const char *by;
    IdArray cores;
    uint32_t host_cores;
    NamedNumbers speedups;
    const char *calibration_path;
    double deadline_s;
} Options;

const Options *options_or_defaults(const Options *options);
