/* What each task costs in a replay, and what holds it back. */
#include "predict/replay.h"

#include <math.h>

/* Sets the task's hold, and returns the scheduler's delay that it instead spent in its slot. */
static int64_t place_launch_delay(const Run *run, const Task *task, int64_t previous_launch_ns,
                                  int64_t departure_ns, ReplayTask *replayed) {
    if (replayed->is_copy)
        replayed->hold_ns = task->launch_ns - run->tasks.items[task->previous_attempt].launch_ns;
    if (task_waited_for_slot(run, task))
        return task->launch_ns - run->tasks.items[task->previous_on_slot].release_ns;
    if (replayed->is_repeat)
        return task->launch_ns - task_ready_ns(run, task);
    replayed->hold_ns = MAX(departure_ns - previous_launch_ns, 0);
    replayed->awaited_executor = run->executors.items[task->executor].added_ns > previous_launch_ns;
    return 0;
}

typedef struct {
    SlotSupply *supplies;
    uint32_t *places; /* each task's index in the replay */
    TaskLoad *loads;
    int64_t *departures_ns; /* of the stage at hand */
} TaskNotes;

/* A stage's first wave loses time together: it queues in the driver, and it fetches and loads the
 * stage's code. On fewer slots that is lost once, not once for each task. */
typedef struct {
    uint32_t tasks;
    int64_t loading_ns;
    int64_t usual_delay_ns, next_launch_ns; /* of the tasks after it */
} FirstWave;

static int64_t scheduler_delay_ns(const Task *task) {
    return task->has_metrics ? MAX(task_slot_ns(task) - task_executor_ns(task), 0) : 0;
}

static FirstWave find_first_wave(const Replay *replay, const Stage *stage) {
    FirstWave wave = {0, INT64_MAX, INT64_MAX, INT64_MAX};
    int64_t usual_loading_ns = INT64_MAX;
    for (uint32_t i = 0; i < stage->tasks.count; i++) {
        const Task *task = replay_task(replay, stage->tasks.first + i);
        if (i == wave.tasks && task->previous_attempt == NO_ID &&
            !task_waited_for_slot(replay->run, task)) {
            wave.tasks++;
            wave.loading_ns = MIN(wave.loading_ns, MIN(task->deserialize_ns, task_slot_ns(task)));
            continue;
        }
        wave.next_launch_ns = MIN(wave.next_launch_ns, task->launch_ns);
        wave.usual_delay_ns = MIN(wave.usual_delay_ns, scheduler_delay_ns(task));
        usual_loading_ns = MIN(usual_loading_ns, task->deserialize_ns);
    }
    if (wave.tasks == stage->tasks.count)
        wave.usual_delay_ns = usual_loading_ns = 0;
    wave.loading_ns = wave.tasks ? MAX(wave.loading_ns - usual_loading_ns, 0) : 0;
    return wave;
}

/* When each of the stage's tasks is taken to have left the driver, in the order of launch. */
static void find_departures(const Replay *replay, const Stage *stage, FirstWave wave,
                            int64_t *departures_ns) {
    int64_t latest_ns = wave.next_launch_ns;
    for (uint32_t i = stage->tasks.count; i-- > 0;) {
        const Task *task = replay_task(replay, stage->tasks.first + i);
        departures_ns[i] = task->launch_ns;
        if (i < wave.tasks)
            departures_ns[i] = latest_ns =
                MIN(latest_ns,
                    task->launch_ns + MAX(scheduler_delay_ns(task) - wave.usual_delay_ns, 0));
    }
}

static void prepare_task(Replay *replay, const TaskNotes *notes, uint32_t at) {
    const Run *run = replay->run;
    uint32_t id = run->stage_tasks[at];
    const Task *task = &run->tasks.items[id];
    ReplayTask *replayed = &replay->tasks[at];
    notes->places[id] = at;
    *replayed = (ReplayTask){.result_ns = task->end_ns - task->release_ns,
                             .next_attempt = NO_ID,
                             .supply = notes->supplies[id],
                             .stage = task->stage,
                             .demand = notes->loads[id].demand,
                             .is_repeat = task->previous_attempt != NO_ID,
                             .holds_stage = task_holds_stage(run, task)};
    if (replayed->is_repeat) {
        replayed->is_copy = task->launch_ns < run->tasks.items[task->previous_attempt].release_ns;
        replay->tasks[notes->places[task->previous_attempt]].next_attempt = at;
    }
    replay->nodes.items[run->jobs.count + task->stage].holders += replayed->holds_stage;
}

static void prepare_stage_tasks(Replay *replay, const TaskNotes *notes, uint32_t stage_id) {
    const Run *run = replay->run;
    const Stage *stage = &run->stages.items[stage_id];
    FirstWave wave = find_first_wave(replay, stage);
    find_departures(replay, stage, wave, notes->departures_ns);
    replay->nodes.items[run->jobs.count + stage_id].loading_ns = wave.loading_ns;
    int64_t previous_ns = stage->submit_ns;
    for (uint32_t i = 0; i < stage->tasks.count; i++) {
        uint32_t at = stage->tasks.first + i;
        prepare_task(replay, notes, at);
        const Task *task = replay_task(replay, at);
        ReplayTask *replayed = &replay->tasks[at];
        int64_t departure_ns = notes->departures_ns[i];
        int64_t start_ns = departure_ns + (i < wave.tasks ? wave.loading_ns : 0);
        double stretch = notes->loads[run->stage_tasks[at]].stretch;
        replay->costs.task_ns[at] =
            place_launch_delay(run, task, previous_ns, departure_ns, replayed) +
            llround((double)MAX(task->release_ns - start_ns, 0) / stretch);
        replayed->overhead_ns =
            (float)MAX((double)replay->costs.task_ns[at] - (double)task_work_ns(task) / stretch, 0);
        if (!replayed->is_repeat)
            previous_ns = i + 1 == wave.tasks ? start_ns : departure_ns;
    }
}

bool replay_prepare_tasks(Arena *scratch, Replay *replay) {
    const Run *run = replay->run;
    TaskNotes notes = {ARENA_NEW(scratch, SlotSupply, run->tasks.count),
                       ARENA_NEW(scratch, uint32_t, run->tasks.count),
                       ARENA_NEW(scratch, TaskLoad, run->tasks.count),
                       ARENA_NEW(scratch, int64_t, run->tasks.count)};
    if (scratch->exhausted || !contention_measure(run, &replay->host, notes.loads) ||
        !slot_supply_measure(run, notes.supplies))
        return false;
    for (uint32_t stage = 0; stage < run->stages.count; stage++)
        prepare_stage_tasks(replay, &notes, stage);
    return true;
}
