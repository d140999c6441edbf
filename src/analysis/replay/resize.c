#include "analysis/replay/resize.h"

#include <math.h>

enum {
    MAX_TASKS = 2000000 /* beyond that, tasks grow longer instead */
};

/* The factors on the work of a task that spills, of a hash aggregate that then turns to sorting,
 * and of a join that needs a shuffle after all. */
static const double SPILLING = 1.4, SPILLING_AGGREGATE = 3, SHUFFLING = 2;
/* How many times larger data is in memory than as read, at most, and how much more of it a task
 * that did not spill can surely hold. */
static const double MAX_EXPANSION = 16, SPILL_MARGIN = 1.2;
/* The parts of these estimates that may be wrong. */
static const double WARM_UP_DOUBT = 0.5, LINK_DOUBT = 0.5, MEASURED_MISS_DOUBT = 0.3,
                    DOUBT_PER_SHAPE_DOUBLING = 0.03;

/* What an estimate may be off by, each way. */
typedef enum {
    DOUBT_WARM_UP,
    DOUBT_LINKS,
    DOUBT_LOCALITY,
    DOUBT_MEMORY,
    DOUBT_GROWTH,
    DOUBT_COUNT
} Doubt;

typedef struct {
    Arena *arena;
    const Workload *workload;
    RunSize size;
    double shape_doublings;       /* of an executor's slots */
    double wait_doubt;            /* the factor that a wait for a shuffle may be off by */
    double losses[WARM_UP_WAVES]; /* of tasks as long as the run's */
    ARRAY(ReplayTask) tasks;
    ARRAY(int64_t) task_ns;
    double time_ns, less_ns[DOUBT_COUNT], more_ns[DOUBT_COUNT];
} Resizer;

/* How one stage changes, and the sums of what it becomes. */
typedef struct {
    const StageLoad *load;
    double slots;       /* that its tasks spread over */
    double work, links; /* the factors on a task's steady work and on its waits, for each byte */
    double length;      /* of the average task, over the run's */
    double warm_ups_ns[WARM_UP_WAVES];
    double spill_cost;
    bool drops_waits; /* the run's own, for preferred executors */
    uint32_t count;
    double steady_sum_ns, fetch_sum_ns, warm_sum_ns, spill_sum_ns;
} StageChange;

static double task_count(const Workload *workload, StageCut cut, uint32_t id) {
    double max_ratio = MAX(MAX_TASKS / (double)MAX(workload->replay->task_count, 1), 1);
    double before = workload->stages[id].tasks;
    return before ? CLAMP(cut.tasks, 1, floor(before * max_ratio)) : 0;
}

double resized_task_count(const Workload *workload, RunSize size) {
    double count = (double)workload->replay->task_count;
    for (uint32_t id = 0; id < workload->replay->run->stages.count; id++)
        count += task_count(workload, partition_stage(workload, id, size), id) -
                 workload->stages[id].tasks;
    return count;
}

/* A wait for a shuffle grows with the part of it that is remote, and with the tasks that share a
 * host's link. The local part shrinks as the hosts grow. */
static double link_factor(const Stage *stage, const StageChange *change, RunSize own,
                          RunSize size) {
    if (own.hosts == 1 || !stage->remote_bytes)
        return 1;
    double remote = MAX((double)stage->remote_bytes / (double)stage->shuffle_read_bytes, 0.5);
    double new_remote = size.hosts > 1 ? MAX(1 - (1 - remote) * own.hosts / size.hosts, 0.5) : 0;
    return new_remote / remote * MAX(change->slots / size.hosts, 1) /
           MAX(change->load->slots_used / own.hosts, 1);
}

double stage_spill_cost(const Run *run, const Stage *stage) {
    bool hashes = false, sorts = false;
    for (const PlanNode *node = run->operators.items[stage->op].nodes; node;
         node = node->next_in_stage) {
        hashes |= node->kind == NODE_AGGREGATE;
        sorts |= node->kind == NODE_SORT;
    }
    return hashes && !sorts ? SPILLING_AGGREGATE : SPILLING;
}

/* The factor on the work of a task that starts or stops spilling with `length` times its data. */
static double spill_factor(const Workload *workload, const Task *task, double length, double cost) {
    double needed = task->working_bytes;
    if (task->spilled_bytes > 0)
        return needed > 0 && length < 1 && needed * length < workload->memory_bytes ? 1 / cost : 1;
    /* Memory comes in large pages, so only so much of it can be the task's data. */
    double grown = needed + MIN(needed, MAX_EXPANSION * task->read_bytes) * (length - 1);
    return grown > fmax(workload->memory_bytes, SPILL_MARGIN * needed) ? cost : 1;
}

static inline double next_warm_up_ns(StageChange *change) {
    double begun = change->count++;
    return begun < WARM_UP_WAVES * change->slots ? change->warm_ups_ns[(int)(begun / change->slots)]
                                                 : 0;
}

static inline int64_t cost_ns(const Workload *workload, uint32_t at, double length, double fixed_ns,
                              double warm_ns, StageChange *change) {
    double steady_ns = workload->steady_ns[at] * length * change->work;
    double spill_ns = length == 1
                          ? 0
                          : steady_ns * (spill_factor(workload, replay_task(workload->replay, at),
                                                      length, change->spill_cost) -
                                         1);
    double fetch_ns = workload->fetch_ns[at] * length * change->links;
    change->steady_sum_ns += steady_ns;
    change->spill_sum_ns += spill_ns;
    change->fetch_sum_ns += fetch_ns;
    change->warm_sum_ns += warm_ns;
    fixed_ns = MIN(fixed_ns, (double)workload->replay->costs.task_ns[at]);
    return (int64_t)MIN(fixed_ns + steady_ns + spill_ns + fetch_ns + warm_ns + 0.5, 0x1p61);
}

/* Adds a task like `at` that has `length` times its data, with its further attempts. Returns how
 * many of them hold the stage. */
static uint32_t add_task(Resizer *resizer, uint32_t at, double length, bool is_extra,
                         StageChange *change) {
    const Workload *workload = resizer->workload;
    const Replay *from = workload->replay;
    uint32_t holders = 0;
    double warm_ns = next_warm_up_ns(change);
    for (; at != NO_ID; at = from->tasks[at].next_attempt) {
        ReplayTask task = from->tasks[at];
        if (task.next_attempt != NO_ID)
            task.next_attempt = (uint32_t)resizer->tasks.count + 1;
        if (task.is_copy)
            task.hold_ns = llround(MIN((double)task.hold_ns * length, 0x1p61));
        else if (is_extra)
            task.hold_ns = 0;
        holders += task.holds_stage;
        double fixed_ns = task.overhead_ns;
        if (change->drops_waits && !task.is_repeat && !task.awaited_executor) {
            const Task *own = replay_task(from, at);
            fixed_ns = MIN(fixed_ns, (double)(task_slot_ns(own) - task_work_ns(own)));
            task.hold_ns = change->count > 1 ? 0 : task.hold_ns;
            task.queueing_ns = 0;
            task.supply.usable = task.supply.present;
        }
        ARRAY_PUSH(resizer->arena, resizer->tasks, task);
        ARRAY_PUSH(resizer->arena, resizer->task_ns,
                   cost_ns(workload, at, length, fixed_ns, task.is_repeat ? 0 : warm_ns, change));
    }
    return holders;
}

static bool drops_waits(const Workload *workload, uint32_t id, RunSize size) {
    return ceil(size.executors) != workload->own.executors &&
           locality_loss(workload, id, workload->own, 0).worst > 1;
}

static StageChange change_of(const Resizer *resizer, uint32_t id, double count) {
    const Workload *workload = resizer->workload;
    const Run *run = workload->replay->run;
    const Stage *stage = &run->stages.items[id];
    const StageLoad *load = &workload->stages[id];
    RunSize size = resizer->size, own = workload->own;
    /* A stage that used all that it could does so again. */
    double used = load->slots_used < load->tasks ? load->slots_used : stage_slots(run, stage);
    StageChange change = {.load = load,
                          .slots = CLAMP(round(used * size.slots / own.slots), 1, MAX(count, 1))};
    change.length = (load->is_chore ? 1 : size.data_scale) * load->tasks / MAX(count, 1);
    change.work = cache_factor(workload, load, size) *
                  (outgrows_broadcast(run, stage, size.data_scale) ? SHUFFLING : 1);
    change.drops_waits = drops_waits(workload, id, size);
    change.spill_cost = stage_spill_cost(run, stage);
    change.links = link_factor(stage, &change, own, size);
    /* The slots of an executor share its compiler's work. */
    double shared = resizer->shape_doublings ? exp2(-resizer->shape_doublings / 4) : 1;
    int waves = load->warm_up_ns > 0 ? (int)MIN(ceil(count / change.slots), WARM_UP_WAVES) : 0;
    for (int wave = 0; wave < waves; wave++) {
        double loss = change.length == 1
                          ? resizer->losses[wave]
                          : warm_up_between(wave * change.length, (wave + 1) * change.length);
        change.warm_ups_ns[wave] = shared * load->warm_up_ns * loss;
    }
    change.warm_ups_ns[0] += shared * load->first_task_ns;
    return change;
}

static void doubt(Resizer *resizer, Doubt kind, double less_ns, double more_ns) {
    resizer->less_ns[kind] += less_ns;
    resizer->more_ns[kind] += more_ns;
}

static void note_doubts(Resizer *resizer, const StageChange *change) {
    const StageLoad *load = change->load;
    double steady_ns = change->steady_sum_ns / change->slots,
           fetch_ns = change->fetch_sum_ns / change->slots;
    double warm_ns = change->warm_sum_ns / change->slots,
           spill_ns = change->spill_sum_ns / change->slots;
    resizer->time_ns += steady_ns + fetch_ns + warm_ns + spill_ns;
    /* Time that is taken for warm-up by mistake would change with a slot's share of the work. */
    double share = change->length * change->count / change->slots /
                   (load->tasks / (double)MAX(load->slots_used, 1));
    double mistaken_ns = (load->first_task_ns + load->warm_up_ns) * fabs(share - 1) * WARM_UP_DOUBT;
    doubt(resizer, DOUBT_WARM_UP, mistaken_ns, mistaken_ns);
    /* The log does not tell a full link from a busy disk, so on twice the hosts a wait may be twice
     * or half as long. */
    double factor = resizer->wait_doubt;
    double remoter_ns =
        change->links != 1 ? LINK_DOUBT * steady_ns * log(MAX(change->links, 0.25)) : 0;
    doubt(resizer, DOUBT_LINKS, fetch_ns * (1 - 1 / factor) + MAX(-remoter_ns, 0),
          fetch_ns * (factor - 1) + MAX(remoter_ns, 0));
    double memory_ns = fabs(spill_ns) +
                       fabs(steady_ns - steady_ns / change->work) *
                           (load->is_miss_guessed || !load->cache_bytes ? 1 : MEASURED_MISS_DOUBT);
    doubt(resizer, DOUBT_MEMORY, memory_ns, memory_ns);
    double shaped_ns = steady_ns * DOUBT_PER_SHAPE_DOUBLING * fabs(resizer->shape_doublings);
    doubt(resizer, DOUBT_MEMORY, shaped_ns, shaped_ns);
    double grown_ns =
        load->is_bounded ? (steady_ns + fetch_ns) * (1 - 1 / resizer->size.data_scale) : 0;
    doubt(resizer, DOUBT_GROWTH, MAX(grown_ns, 0), MAX(-grown_ns, 0));
}

/* Slots that stand idle count as tasks that take longer. */
static void wait_for_locality(Resizer *resizer, uint32_t id, Range tasks, double slots) {
    const Workload *workload = resizer->workload;
    bool is_remote = workload->replay->run->stages.items[id].remote_bytes > 0;
    double sum_ns = 0;
    for (uint32_t at = tasks.first; is_remote && at < tasks.first + tasks.count; at++)
        sum_ns += (double)resizer->task_ns.items[at];
    if (ceil(resizer->size.executors) == workload->own.executors || sum_ns == 0)
        return;
    LocalityLoss loss = locality_loss(workload, id, resizer->size, sum_ns / tasks.count);
    /* A few tasks fit on the preferred executors. */
    double most = MAX(tasks.count * resizer->size.executors / resizer->size.slots, 1);
    for (uint32_t at = tasks.first; loss.likely > 1 && at < tasks.first + tasks.count; at++)
        resizer->task_ns.items[at] =
            llround(MIN((double)resizer->task_ns.items[at] * MIN(loss.likely, most), 0x1p61));
    doubt(resizer, DOUBT_LOCALITY, (MIN(loss.likely, most) - 1) * sum_ns / slots,
          (MIN(loss.worst, most) - 1) * sum_ns / slots);
}

static bool is_whole_partition(const Resizer *resizer, uint32_t at, StageCut cut) {
    return replay_task(resizer->workload->replay, at)->read_bytes > 1.5 * cut.task_bytes;
}

static void resize_stage(Resizer *resizer, uint32_t id, ReplayNode *node) {
    const Workload *workload = resizer->workload;
    const Replay *from = workload->replay;
    const Stage *stage = &from->run->stages.items[id];
    if (!workload->stages[id].tasks) {
        node->tasks = (Range){0};
        return;
    }
    StageCut cut = partition_stage(workload, id, resizer->size);
    double count = task_count(workload, cut, id);
    StageChange change = change_of(resizer, id, count);
    double scale = change.load->is_chore ? 1 : resizer->size.data_scale;
    bool is_recut =
        cut.task_bytes > 0 && count != change.load->tasks && fabs(log(change.length)) > 0.1;
    node->tasks.first = (uint32_t)resizer->tasks.count;
    node->holders = 0;
    /* A partition that was too large to merge cannot be cut either, and a last small one is no
     * pattern for the others. */
    IdArray patterns = {0};
    double bytes = 0;
    for (uint32_t at = stage->tasks.first; at < stage->tasks.first + stage->tasks.count; at++) {
        double own_bytes = replay_task(from, at)->read_bytes;
        if (from->tasks[at].is_repeat)
            continue;
        if (is_recut && is_whole_partition(resizer, at, cut)) {
            node->holders += add_task(resizer, at, scale, false, &change);
            continue;
        }
        bytes += own_bytes;
        if (!is_recut || 2 * own_bytes * change.load->tasks >= change.load->bytes)
            ARRAY_PUSH(resizer->arena, patterns, at);
    }
    uint64_t left = patterns.count ? (uint64_t)MAX(count - change.count, 1) : 0;
    for (uint64_t i = 0, previous = NO_ID; i < left; i++) {
        uint64_t pattern = i * patterns.count / left;
        uint32_t at = patterns.items[pattern];
        double length = is_recut ? scale * bytes / (double)left / replay_task(from, at)->read_bytes
                                 : change.length;
        node->holders += add_task(resizer, at, length, pattern == previous, &change);
        previous = pattern;
    }
    node->first_attempts = change.count;
    node->tasks.count = (uint32_t)resizer->tasks.count - node->tasks.first;
    note_doubts(resizer, &change);
    wait_for_locality(resizer, id, node->tasks, change.slots);
    arena_release(resizer->arena, patterns.items);
}

/* Most questions leave every stage its tasks, which then need no copy. */
static bool keeps_tasks(const Workload *workload, RunSize size) {
    bool keeps = size.data_scale == 1;
    for (uint32_t id = 0; keeps && id < workload->replay->run->stages.count; id++)
        keeps = partition_stage(workload, id, size).tasks == workload->stages[id].tasks &&
                !drops_waits(workload, id, size);
    return keeps;
}

static void retime_stage(Resizer *resizer, uint32_t id) {
    const Workload *workload = resizer->workload;
    Range tasks = workload->replay->run->stages.items[id].tasks;
    if (!tasks.count)
        return;
    StageChange change = change_of(resizer, id, workload->stages[id].tasks);
    for (uint32_t at = tasks.first; at < tasks.first + tasks.count; at++) {
        const ReplayTask *task = &workload->replay->tasks[at];
        resizer->task_ns.items[at] =
            cost_ns(workload, at, 1, task->overhead_ns,
                    task->is_repeat ? 0 : next_warm_up_ns(&change), &change);
    }
    note_doubts(resizer, &change);
    wait_for_locality(resizer, id, tasks, change.slots);
}

static void remake_tasks(Resizer *resizer, Replay *replay) {
    const Run *run = replay->run;
    resizer->tasks.capacity = resizer->task_ns.capacity;
    resizer->tasks.items = ARENA_NEW(resizer->arena, ReplayTask, resizer->tasks.capacity);
    ReplayNode *nodes = ARENA_NEW(resizer->arena, ReplayNode, replay->nodes.count);
    if (resizer->arena->exhausted)
        return;
    memcpy(nodes, replay->nodes.items, replay->nodes.count * sizeof *nodes);
    for (uint32_t i = 0; i < run->stages.count && !resizer->arena->exhausted; i++)
        resize_stage(resizer, i, &nodes[run->jobs.count + i]);
    replay->nodes.items = nodes;
    replay->tasks = resizer->tasks.items;
    replay->task_count = resizer->tasks.count;
}

static double combined_s(const double *doubts_ns) {
    double square = 0;
    for (Doubt kind = 0; kind < DOUBT_COUNT; kind++)
        square += doubts_ns[kind] * doubts_ns[kind];
    return sqrt(square) / 1e9;
}

bool replay_resize(Arena *arena, const Workload *workload, RunSize size, Resized *resized) {
    RunSize own = workload->own;
    Resizer resizer = {
        .arena = arena,
        .workload = workload,
        .size = size,
        .shape_doublings =
            own.hosts > 1 ? log2(size.slots / size.executors * own.executors / own.slots) : 0,
        .wait_doubt =
            exp2(sqrt(fmin(fabs(log2(size.hosts / own.hosts / size.data_scale)) +
                               fabs(log2(size.slots / size.hosts * own.hosts / own.slots)),
                           2)))};
    for (int wave = 0; wave < WARM_UP_WAVES; wave++)
        resizer.losses[wave] = warm_up_between(wave, wave + 1);
    bool keeps = keeps_tasks(workload, size);
    Replay *replay = &resized->replay;
    resizer.task_ns.capacity =
        keeps ? replay->task_count : (size_t)resized_task_count(workload, size);
    if (!(resizer.task_ns.items = ARENA_NEW(arena, int64_t, resizer.task_ns.capacity)))
        return false;
    for (uint32_t id = 0; keeps && id < replay->run->stages.count; id++)
        retime_stage(&resizer, id);
    if (!keeps)
        remake_tasks(&resizer, replay);
    replay->costs.task_ns = resizer.task_ns.items;
    resized->stages_s = resizer.time_ns / 1e9;
    resized->less_s = combined_s(resizer.less_ns);
    resized->more_s = combined_s(resizer.more_ns);
    return !arena->exhausted;
}
