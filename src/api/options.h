/* The options of every command, parsed. Whatever was not given is zero. */
#pragma once

#include "read/format.h"

typedef struct {
    const char *name;
    double value;
} NamedNumber;

typedef ARRAY(NamedNumber) NamedNumbers;
typedef ARRAY(const char *) Texts;

typedef struct weir_options {
    Arena arena;
    ReadOptions read;
    double window_s;
    const char *by;
    IdArray cores, executors;
    uint32_t host_cores;
    NamedNumbers speedups;
    const char *calibration_path;
    double deadline_s;
    /* Flows */
    Texts run_paths, movable;
    NamedNumbers parallelisms;
    NamedNumbers records;  /* the name is NULL for a bare number */
    FlowMachines machines; /* their cores are 0 where only a count was given */
    double rate_per_s, utilization, block_records;
    uint32_t max_parallelism;
    bool formulas, reorder;
} Options;

const Options *options_or_defaults(const Options *options);
