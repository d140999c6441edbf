#include "engines/spark/task_event.h"

#define INTEGER(name, member) JSON_FIELD(name, JSON_INTEGER, SparkEvent, member)
#define STRING(name, member) JSON_FIELD(name, JSON_STRING, SparkEvent, member)
#define TEXTS_OF(event)                                                                            \
    {                                                                                              \
        &(event)->executor, &(event)->host, &(event)->task.reason, &(event)->task.failure_class,   \
            &(event)->task.failure_text                                                            \
    }

/* A model is replaced after this many misses in a row, then after twice as many, and so on. One
 * failed task thus does not displace it, and a log that has no usual lines is not slowed. */
enum {
    FIRST_LESSON = 4
};

static const JsonField end_reason_fields[] = {
    STRING("Reason", task.reason),
    STRING("Class Name", task.failure_class),
    STRING("Loss Reason", task.failure_text),
    {0},
};
static const JsonField task_info_fields[] = {
    INTEGER("Task ID", task.id),
    INTEGER("Index", task.index),
    INTEGER("Launch Time", task.launch_ms),
    STRING("Executor ID", executor),
    STRING("Host", host),
    JSON_FIELD("Speculative", JSON_BOOLEAN, SparkEvent, task.is_speculative),
    INTEGER("Getting Result Time", task.getting_result_ms),
    INTEGER("Finish Time", task.finish_ms),
    {0},
};
static const JsonField shuffle_read_fields[] = {
    INTEGER("Fetch Wait Time", task.fetch_wait_ms),
    INTEGER("Remote Bytes Read", task.remote_bytes),
    INTEGER("Local Bytes Read", task.local_bytes),
    INTEGER("Total Records Read", task.shuffle_records),
    {0},
};
static const JsonField shuffle_write_fields[] = {
    INTEGER("Shuffle Bytes Written", task.shuffle_write_bytes),
    INTEGER("Shuffle Write Time", task.shuffle_write_ns),
    {0},
};
static const JsonField input_fields[] = {
    INTEGER("Bytes Read", task.input_bytes),
    INTEGER("Records Read", task.input_records),
    {0},
};
static const JsonField output_fields[] = {INTEGER("Bytes Written", task.output_bytes), {0}};
static const JsonField task_metrics_fields[] = {
    INTEGER("Executor Deserialize Time", task.deserialize_ms),
    INTEGER("Executor Deserialize CPU Time", task.deserialize_cpu_ns),
    INTEGER("Executor Run Time", task.run_ms),
    INTEGER("Executor CPU Time", task.cpu_ns),
    INTEGER("JVM GC Time", task.gc_ms),
    INTEGER("Result Serialization Time", task.serialize_ms),
    INTEGER("Peak Execution Memory", task.peak_bytes),
    INTEGER("Memory Bytes Spilled", task.spilled_memory_bytes),
    INTEGER("Disk Bytes Spilled", task.spilled_bytes),
    JSON_NESTED("Shuffle Read Metrics", shuffle_read_fields),
    JSON_NESTED("Shuffle Write Metrics", shuffle_write_fields),
    JSON_NESTED("Input Metrics", input_fields),
    JSON_NESTED("Output Metrics", output_fields),
    {0},
};
const JsonField spark_peak_fields[] = {
    INTEGER("JVMHeapMemory", task.peaks.heap),
    INTEGER("OnHeapStorageMemory", task.peaks.cached),
    INTEGER("OffHeapUnifiedMemory", task.peaks.off_heap),
    INTEGER("ProcessTreeJVMRSSMemory", task.peaks.jvm_resident),
    INTEGER("ProcessTreePythonRSSMemory", task.peaks.python_resident),
    INTEGER("ProcessTreeOtherRSSMemory", task.peaks.other_resident),
    {0},
};
static const JsonField task_fields[] = {
    INTEGER("Stage ID", task.stage),
    INTEGER("Stage Attempt ID", task.stage_attempt),
    JSON_NESTED("Task End Reason", end_reason_fields),
    JSON_NESTED("Task Info", task_info_fields),
    JSON_NESTED("Task Executor Metrics", spark_peak_fields),
    JSON_NESTED("Task Metrics", task_metrics_fields),
    {0},
};

bool spark_task_decode(JsonParser *parser, Arena *arena, Slice line, SparkEvent *event,
                       JsonFault *fault) {
    *event = (SparkEvent){.type = event->type, .id = ABSENT, .time_ms = ABSENT};
    SparkTask *task = &event->task;
    task->id = task->stage = task->index = ABSENT;
    task->launch_ms = task->finish_ms = task->run_ms = ABSENT;
    if (!json_extract(parser, line, task_fields, event, fault))
        return false;
    Slice *texts[] = TEXTS_OF(event);
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        *texts[i] = slice_of(arena_copy(arena, *texts[i]));
    return true;
}

static TaskModel *model_for(TaskModels *models, Slice line) {
    return slice_starts_with(line, "{\"Event\":\"SparkListenerTaskEnd\"")     ? &models->end
           : slice_starts_with(line, "{\"Event\":\"SparkListenerTaskStart\"") ? &models->start
                                                                              : NULL;
}

bool spark_take_usual_task(TaskModels *models, Slice *lines, SparkEvent *event) {
    TaskModel *model = model_for(models, *lines);
    if (!model)
        return false;
    /* In two parts: for the whole, a compiler picks an instruction that is slow to start. */
    memcpy(event, &model->event, offsetof(SparkEvent, task));
    event->task = model->event.task;
    size_t length = json_layout_read(&model->layout, lines->bytes, event);
    length += lines->bytes[length] == '\r';
    if (lines->bytes[length] != '\n')
        return false;
    model->misses = 0;
    *lines = slice_after(*lines, length + 1);
    return true;
}

void spark_offer_model(TaskModels *models, Slice line, const SparkEvent *event) {
    TaskModel *model = model_for(models, line);
    if (!model || ++model->misses < FIRST_LESSON || (model->misses & (model->misses - 1)) ||
        !json_layout_learn(&model->layout, line, task_fields))
        return;
    model->event = *event;
    /* Events that an earlier model gave may still be waiting, so its texts stay. */
    Slice *texts[] = TEXTS_OF(&model->event);
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        uint32_t id = names_intern(&models->arena, &models->texts, *texts[i]);
        *texts[i] = id == NO_ID ? slice_of("") : models->texts.texts.items[id];
    }
}
