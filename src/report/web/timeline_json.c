/* Each list is one flat array of integers, with times as differences, which compresses well. */
#include "report/web/timeline.h"

static void write_names(JsonWriter *json, const char *key, const Names *names) {
    json_open_array(json, key);
    for (uint32_t i = 0; i < names_count(names); i++)
        json_string(json, NULL, names_text(names, i));
    json_close_array(json);
}

static void write_rows(JsonWriter *json, const Timeline *timeline) {
    json_open_array(json, "rows");
    for (size_t i = 0; i < timeline->rows.count; i++) {
        const TimelineRow *row = &timeline->rows.items[i];
        json_integers(json, (int64_t[]){row->worker, (int64_t)row->blocks.count}, 2);
    }
    json_close_array(json);
    json_open_array(json, "blocks");
    for (size_t i = 0; i < timeline->rows.count; i++) {
        const TimelineBlocks *blocks = &timeline->rows.items[i].blocks;
        for (size_t k = 0; k < blocks->count; k++) {
            TimelineBlock block = blocks->items[k];
            int64_t values[] = {block.start - (k ? blocks->items[k - 1].end : 0),
                                block.end - block.start, block.op == NO_ID ? -1 : (int64_t)block.op,
                                block.type, block.fill};
            json_integers(json, values, COUNT_OF(values));
        }
    }
    json_close_array(json);
}

static void write_path(JsonWriter *json, const Timeline *timeline) {
    json_open_array(json, "path");
    for (size_t i = 0; i < timeline->path.count; i++) {
        PathStep step = timeline->path.items[i];
        int64_t values[] = {step.start - (i ? timeline->path.items[i - 1].start : 0),
                            step.end - step.start, step.from_row, step.to_row, step.weight};
        json_integers(json, values, COUNT_OF(values));
    }
    json_close_array(json);
}

static void write_tasks(JsonWriter *json, const Timeline *timeline) {
    const Run *run = timeline->run;
    int64_t last_start = 0;
    json_open_array(json, "tasks");
    for (size_t i = 0; run && i < run->tasks.count; i++) {
        const Task *task = &run->tasks.items[run->launch_order[i]];
        int64_t start = timeline_tick(timeline, task->launch_ns);
        int64_t values[] = {start - last_start, timeline_tick(timeline, task->release_ns) - start,
                            timeline->slot_rows[task->slot], task->partition, task->outcome};
        json_integers(json, values, COUNT_OF(values));
        last_start = start;
    }
    json_close_array(json);
}

void timeline_write_json(JsonWriter *json, const Timeline *timeline) {
    json_open_object(json, "timeline");
    json_number(json, "tick_s", seconds_of(timeline->tick_ns));
    json_integer(json, "start_us", timeline->start_ns / 1000);
    json_integer(json, "end", timeline->end);
    json_integer(json, "grain", timeline->grain);
    json_number(json, "path_kept", timeline->path_kept);
    write_names(json, "workers", &timeline->workers);
    write_names(json, "operators", &timeline->operators);
    json_open_array(json, "activities");
    for (ActivityType type = 0; type < ACTIVITY_TYPE_COUNT; type++)
        json_string(json, NULL, activity_type_name(type));
    json_close_array(json);
    write_rows(json, timeline);
    write_path(json, timeline);
    write_tasks(json, timeline);
    json_close_object(json);
}
