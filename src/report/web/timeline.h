/* What the page draws of a run or a trace: each row's activities, and the critical path over them.
 *
 * A page holds only so much. The critical path is served first; the activities get the room that is
 * left, and where that is too little, short neighbours are merged.
 */
#pragma once

#include "analysis/participation/criticality.h"
#include "io/json_writer.h"
#include "model/run.h"

/* Times are ticks since the run's start. */
typedef struct {
    int64_t start, end;
    uint32_t op; /* or NO_ID */
    uint8_t type;
    uint8_t fill; /* 0: one activity. Else many, of which it names the longest: the percent busy */
} TimelineBlock;

typedef ARRAY(TimelineBlock) TimelineBlocks;

/* A stretch of a row, or a message between two, that critical paths take. */
typedef struct {
    int64_t start, end;
    uint32_t from_row, to_row;
    uint32_t weight; /* the part of all paths, of WHOLE_WEIGHT */
} PathStep;

enum {
    WHOLE_WEIGHT = 1000000
};

typedef struct {
    uint32_t worker;
    TimelineBlocks blocks; /* in order, and apart */
} TimelineRow;

typedef struct {
    const Run *run; /* NULL for a trace, and where there is no room to list the tasks */
    Names workers, operators;
    int64_t start_ns, tick_ns, end;
    ARRAY(TimelineRow) rows; /* by the worker's name */
    uint32_t *slot_rows;     /* for a run */
    ARRAY(PathStep) path;    /* by start */
    int64_t grain;           /* activities shorter than this were merged; 0: none were */
    double path_kept;        /* the part of the critical path's time that `path` holds */
} Timeline;

typedef struct {
    size_t steps, steps_and_blocks;
    size_t tasks; /* of a run with more, the page shows the activities but not whose they are */
} TimelineRoom;

/* Of the timeline that a job with a run or a trace gets. */
double timeline_duration_s(const Job *job);
/* The job has a run or a trace, and outlives the timeline. */
bool timeline_make(Arena *arena, const Job *job, TimelineRoom room, Timeline *timeline,
                   Error *error);

/* Writes the member "timeline", as web/src/data.ts describes it. */
void timeline_write_json(JsonWriter *json, const Timeline *timeline);

static inline int64_t timeline_tick(const Timeline *timeline, int64_t time_ns) {
    int64_t tick = (time_ns - timeline->start_ns + timeline->tick_ns / 2) / timeline->tick_ns;
    return CLAMP(tick, 0, timeline->end);
}
