/* Stages that read the same data. No log names a stage's data, but one that is read twice gives
 * the very same count of records. */
#include "analysis/causes/search.h"
#include "base/id_map.h"
#include "base/random.h"

/* Fewer may be equal by chance. Bytes differ a little with the readers' buffers. */
static const double MIN_RECORDS = 1000, BYTES_TOLERANCE = 0.01;

static double read_bytes(const Stage *stage) {
    return (double)stage->input_bytes + (double)stage->shuffle_read_bytes;
}

/* Of shuffles, or of files, to the end. */
static bool is_plain_read(const Run *run, const Stage *stage) {
    const RunJob *job = stage_job(run, stage);
    return !stage->attempt && !stage->failed && !job->failed && job->batch == NO_ID &&
           !stage->cache_read &&
           (stage->parent_count ? !stage->input_bytes : stage->input_bytes > 0);
}

void measure_repeated_reads(CauseSearch *search) {
    const Run *run = search->run;
    IdMap firsts = {0};
    for (uint32_t id = 0; id < run->stages.count; id++) {
        const Stage *stage = &run->stages.items[id];
        search->stages[id].first_reader = id;
        if (!is_plain_read(run, stage))
            continue;
        double records = 0, own_ns = 0, cpu_ns = NAN;
        FOR_STAGE_TASKS (at, stage) {
            const Task *task = search_task(search, at);
            if (task->outcome != TASK_SUCCEEDED)
                continue;
            records += task->read_records;
            own_ns += (double)task_work_ns(task);
            cpu_ns = fmin(cpu_ns, task->cpu_ns ? (double)task->cpu_ns / task->read_records : NAN);
        }
        if (records < MIN_RECORDS || records > 0x1p62)
            continue;
        uint64_t key = random_mix((uint64_t)records) ^ run->operators.items[stage->op].partitions;
        for (uint32_t i = 0; i < stage->parent_count; i++)
            key += random_mix(run->links.items[stage->after.first + i] + 1);
        uint32_t first = id_map_get(&firsts, key);
        if (first == NO_ID ||
            fabs(read_bytes(stage) / read_bytes(&run->stages.items[first]) - 1) > BYTES_TOLERANCE)
            id_map_put(&search->scratch, &firsts, key, first = id);
        StageFacts *group = &search->stages[first];
        search->stages[id].first_reader = first;
        group->least_cpu_ns_per_record =
            fmin(group->readers ? group->least_cpu_ns_per_record : NAN, cpu_ns);
        group->least_ns_per_record =
            fmin(group->readers++ ? group->least_ns_per_record : NAN, own_ns / records);
    }
}
