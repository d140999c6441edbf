/* The options of every command, parsed. Whatever was not given is zero. */
#pragma once

#include "analysis/diff/difference.h"
#include "analysis/scaling/options.h"
#include "app/use.h"
#include "base/stop.h"
#include "formats/format.h"
#include "model/price.h"

typedef struct {
    double duration_s;
    uint32_t steps, worker_slots;
    bool prints_patch;
    bool applies, may_lose_state, may_compete;
    const char *command, *resource;
    const char *history_path;
    double history_bytes;
    const char *start_path;
    uint32_t last;
    bool lists_samples;
} StreamOptions;

typedef struct {
    const char *address, *token_path;
    Texts hosts;
    double refresh_s;
} ListenOptions;

typedef struct {
    Texts paths; /* of models */
    const char *objective;
    double latency_s;
    /* Collecting */
    const char *jar_path, *hardware_path, *shapes, *enumeration;
    IdArray degrees;
    uint32_t queries, repeats, task_managers, seed;
    double run_length_s;
    /* Training */
    uint32_t epochs;
    double held_out;
    bool is_flat;
} ModelOptions;

typedef struct {
    const char *path; /* for `model collect`, a URL */
    const char *recorded_path;
    Texts sources; /* beside the first */
    Texts additions, losses;
    NamedNumbers counts; /* the name is NULL for all hosts together */
    double link_bytes_per_s, load;
    const char *scheduler, *survival;
    Allowance slowdown;
    bool shows_hosts, shows_hosts_of_many;
} ClusterOptions;

/* The commands that take an option. */
enum {
    FOR_SHOW = 1 << 0,
    FOR_EXPLAIN = 1 << 1,
    FOR_PREDICT = 1 << 2,
    FOR_SIZE = 1 << 3,
    FOR_REPORT = 1 << 4,
    FOR_SERVE = 1 << 5,
    FOR_DIFF = 1 << 6,
    FOR_CALIBRATE = 1 << 7,
    FOR_AUTOSCALE = 1 << 8,
    FOR_RECORD = 1 << 9,
    FOR_HISTORY = 1 << 10,
    FOR_COLLECT = 1 << 11,
    FOR_TRAIN = 1 << 12,
    FOR_EVAL = 1 << 13,

    FOR_ALL = (1 << 14) - 1,
    FOR_WHAT_IF = FOR_PREDICT | FOR_SIZE | FOR_REPORT,
    FOR_QUESTIONS = FOR_SHOW | FOR_EXPLAIN | FOR_WHAT_IF,
    FOR_LOOPS = FOR_SERVE | FOR_AUTOSCALE,
    FOR_GOALS = FOR_SIZE | FOR_REPORT | FOR_LOOPS
};

/* Fills the member that `target` points at. The value ends with a NUL. The error does not name the
 * flag. */
typedef bool OptionParser(Arena *arena, Slice value, void *target, Error *error);

typedef struct {
    const char *name;  /* NULL ends a group */
    const char *value; /* what the help calls it; NULL for a switch */
    unsigned commands;
    const char *help;
    /* NULL where the program takes the flag itself, or where the row only words the help for
     * other commands than the option's own row has. */
    OptionParser *parse;
    size_t offset; /* in Options */
    Uses uses;     /* 0: whatever reads it always heeds it, or refuses it itself */
} Option;

typedef struct {
    const char *heading;
    const Option *rows;
} OptionGroup;

typedef struct {
    const Option *row;
    const char *value;
} GivenOption;

typedef struct weir_options {
    Arena arena;
    ARRAY(GivenOption) given;
    StopCheck stop;
    _Atomic bool is_cancelled;
    ReadOptions read;
    double window_s;
    const char *by;
    bool follows, has_screen;
    double wait_s;
    weir_notice *notice;
    void *notice_context;
    const char *trace_path;
    Allowance allowance;
    IdArray cores, executors;
    uint32_t host_cores, executor_cores;
    double data_scale;
    Price price;
    const char *since, *match; /* for a survey */
    bool takes_latest;         /* of a folder of one job's logs */
    NamedNumbers speedups;
    const char *calibration_path;
    double deadline_s;
    /* Flows */
    Texts run_paths, movable;
    NamedNumbers parallelisms;
    NamedNumbers records;  /* the name is NULL for a bare number */
    FlowMachines machines; /* their cores are 0 where only a count was given */
    double rate_per_s, block_records;
    bool formulas, reorder;
    ScalingOptions scaling;
    StreamOptions stream;
    ClusterOptions cluster;
    ListenOptions listen;
    ModelOptions model;
    /* What earlier answers with these options have worked out, and no flag sets; or NULL. */
    const struct Forecaster *forecaster;
    const struct Explanation *explanation;
} Options;

/* After a usage error the options are as they were. */
bool options_set(Options *options, const char *name, const char *value, Error *error);
void options_free(Options *options);
/* For an analysis: those of --threads, or else the machine's cores. */
unsigned options_threads(const Options *options);
/* The command's flags, in the order of its help; NULL past the last. */
const Option *option_at(const char *command, size_t index, const char **heading);
const Option *option_find(const char *command, const char *name, Error *error);

/* Sets what options_set was given on new options, which share no memory with these. */
Options *options_copy(const Options *options, Error *error);
/* Refuses, or warns of, each option that was given and is idle in the call. */
bool options_check(const Options *options, Usage usage, Arena *arena, Warnings *warnings,
                   Error *error);
/* The same for a call that has no result: its warnings are notices. */
bool options_check_aloud(const Options *options, Usage usage, Error *error);

PRINTF_LIKE(3, 4)
void give_notice(const Options *options, weir_notice_kind kind, const char *format, ...);
