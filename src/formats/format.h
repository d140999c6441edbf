/* A reader is one Format, which its engine lists. */
#pragma once

#include "io/http.h"
#include "io/source.h"
#include "model/job.h"

typedef enum {
    DUMPS_AUTO, /* unless a heap is so large that they would stop it for long */
    DUMPS_NEVER,
    DUMPS_ALWAYS
} ThreadDumps;

typedef struct {
    const char *format; /* NULL: find it from the content */
    unsigned threads;   /* 0: as many as help */
    weir_progress *progress;
    void *progress_context;
    StopCheck cancel;              /* any thread may ask it */
    const char *from, *to;         /* as typed, for period_parse: each source has its own frame */
    const char *steps;             /* of a profile, as typed */
    const char *query, *job_group; /* one piece of a Spark log */
    bool takes_jobless_run; /* an application that never ran a job gives a Run that has none */
    /* Of a Kettle or Hop log: the actions' times, not a flow's rows; best those of this name. */
    const char *workflow;
    /* A cluster that runs streams */
    const char *job; /* a name or an id */
    const char *token_path, *credentials_path, *ca_path, *certificate_path, *key_path;
    Credentials server_credentials; /* given as URL=FILE; each value is a path */
    double timeout_s;               /* for a request; 0: the default */
    ThreadDumps thread_dumps;
    /* Prometheus, which also takes the above, and a topology */
    Texts labels;  /* NAME=VALUE */
    double step_s; /* between the snapshots to read; 0: by the length of the range */
    /* DS2's files */
    const char *topology_path, *source_rates_path, *operator_rates_path;
} ReadOptions;

/* How easily another file passes for one of a format. The surest are tried first. */
typedef enum {
    SIGNS_SURE,
    SIGNS_LIKELY,
    SIGNS_LOOSE,
    SIGNS_LOOSEST,
    SIGNS_COUNT
} Signs;

typedef enum {
    PROBE_OTHER, /* no server of that kind is there */
    PROBE_READ,
    PROBE_FAILED
} Probe;

typedef struct {
    const char *name;
    /* Is this how a file of the format begins? `head` has been through text_decode. */
    bool (*sniff)(Slice head);
    Signs signs;
    /* Fills the job from its arena. options->threads is at least 1 here. NULL for a format that
     * only names its engine's REST API. */
    bool (*read)(Source *source, const ReadOptions *options, Job *job, Error *error);
    /* For a page of the engine's own server, the URL of the file behind it; else `location`. */
    const char *(*locate)(Arena *arena, const char *location);
    /* For a server that is asked rather than downloaded from. */
    Probe (*read_server)(const char *location, const ReadOptions *options, Job *job, Error *error);
    /* True if it reads a folder; every other reader is given a source of exactly one part. */
    bool takes_many_parts;
    const char *part_name; /* a folder with a file of such a name is of this format; or NULL */
    bool picks_pieces;     /* it heeds `query`, `job_group`, `from` and `to` */
    bool picks_times;      /* it heeds the last two, or leaves them to be cut from its trace */
} Format;

/* Those of no engine. */
extern const Format measured_run_format, flow_format, recording_format, ds2_format, cluster_format;
