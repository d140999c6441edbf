#include "analysis/cluster/stream_job.h"

#include "analysis/response_time/volumes.h"

static void number_units(Arena *arena, StreamJob *job) {
    uint32_t *groups = ids_new(arena, job->operators.count);
    for (size_t i = 0; groups && i < job->operators.count; i++) {
        StreamOperator *op = &job->operators.items[i];
        if (groups[op->group] == NO_ID) {
            groups[op->group] = (uint32_t)job->groups.count;
            if (!ARRAY_PUSH(arena, job->groups, (StreamGroup){.name = op->name}))
                return;
        }
        op->group = groups[op->group];
        job->groups.items[op->group].units =
            MAX(job->groups.items[op->group].units, op->parallelism);
    }
    for (size_t i = 0; i < job->groups.count; i++) {
        job->groups.items[i].first_unit = job->unit_count;
        job->unit_count += job->groups.items[i].units;
    }
}

static double finite_or_zero(double value) {
    return isfinite(value) && value > 0 ? value : 0;
}

/* The target's load over the measured one. */
static double growth_of(const ScalePlan *plan, uint32_t vertex) {
    const Rates *rates = &plan->window->rates[vertex];
    return finite_or_zero(plan->operators[vertex].load_per_s / rates->in_per_s);
}

/* Busy time holds waits, and lacks the engine's own threads. So where the workers' CPU time is
 * known, the job's part of it is shared out by busy time. */
static void use_measured_cpu(Arena *arena, const ScalePlan *plan, double speed, StreamJob *job) {
    const Window *window = plan->window;
    double busy = 0, used_slots = window->cluster.slots - window->cluster.free_slots;
    double part = fmin(topology_slots(arena, &window->topology, NULL) / used_slots, 1);
    double cores = window->cpu_load * window->cluster.cores * part * speed;
    for (uint32_t v = 0; v < job->operators.count; v++)
        busy += finite_or_zero(window->rates[v].busy) * window->rates[v].active;
    job->guesses_cores = !(cores > 0 && busy > 0);
    for (uint32_t v = 0; !job->guesses_cores && v < job->operators.count; v++)
        job->operators.items[v].cores = cores * finite_or_zero(window->rates[v].busy) *
                                        window->rates[v].active / busy * growth_of(plan, v);
}

static void add_measured_edges(Arena *arena, const ScalePlan *plan, StreamJob *job) {
    const Window *window = plan->window;
    const FlowEdges *edges = &window->topology.edges;
    double *shares = ARENA_NEW(arena, double, job->operators.count);
    for (size_t i = 0; shares && i < edges->count; i++)
        shares[edges->items[i].from] += finite_or_zero(window->edge_shares[i]);
    for (size_t i = 0; shares && i < edges->count; i++) {
        const FlowEdge *edge = &edges->items[i];
        double bytes_per_s = window->rates[edge->from].bytes_out_per_s *
                             growth_of(plan, edge->from) * window->edge_shares[i] /
                             shares[edge->from];
        ARRAY_PUSH(arena, job->edges,
                   (StreamEdge){edge->from, edge->to, finite_or_zero(bytes_per_s),
                                edge->partitioning == PARTITIONING_FORWARD});
    }
}

bool stream_job_of_plan(Arena *arena, const ScalePlan *plan, const uint32_t *parallelism,
                        double speed, double pace, StreamJob *job) {
    const Window *window = plan->window;
    *job = (StreamJob){
        .name = window->job_name, .rate_per_s = plan->target_per_s, .takes_slots = true};
    for (uint32_t v = 0; v < window->topology.vertices.count; v++) {
        const Vertex *vertex = &window->topology.vertices.items[v];
        uint32_t instances = MAX(parallelism[window->shares_workers ? 0 : v], 1);
        double cores = plan->operators[v].load_per_s / window->rates[v].true_rate;
        if (!ARRAY_PUSH(
                arena, job->operators,
                (StreamOperator){vertex->name, instances, vertex->slot_group,
                                 pace * finite_or_zero(cores),
                                 pace * finite_or_zero(plan_utilization(plan, v, instances))}))
            return false;
    }
    use_measured_cpu(arena, plan, speed, job);
    add_measured_edges(arena, plan, job);
    number_units(arena, job);
    return !arena->exhausted;
}

bool stream_job_of_flow(Arena *arena, const Flow *flow, const FlowGraph *graph, StreamJob *job) {
    Volumes volumes;
    *job = (StreamJob){.name = flow->name};
    if (!volumes_compute(arena, flow, graph, true, &volumes))
        return false;
    for (uint32_t i = 0; i < flow->operators.count; i++) {
        const FlowOperator *op = &flow->operators.items[i];
        double cores = volumes.in[i] * known_or(op->cost_s, 0);
        double busy = (cores + volumes.in[i] * known_or(op->wait_s, 0)) / flow_copies(op);
        job->rate_per_s += flow_is_source(graph, i) ? volumes.in[i] : 0;
        ARRAY_PUSH(arena, job->operators,
                   (StreamOperator){op->name, flow_copies(op), i, cores, busy});
    }
    for (size_t i = 0; i < flow->edges.count; i++) {
        const FlowEdge *edge = &flow->edges.items[i];
        double bytes = known_or(flow->operators.items[edge->from].record_bytes, 0);
        ARRAY_PUSH(arena, job->edges,
                   (StreamEdge){edge->from, edge->to, volumes.carried[i] * bytes, false});
    }
    if (!arena->exhausted)
        number_units(arena, job);
    return !arena->exhausted;
}

void stream_job_scale(StreamJob *job, double factor) {
    job->rate_per_s *= factor;
    for (size_t i = 0; i < job->operators.count; i++) {
        job->operators.items[i].cores *= factor;
        job->operators.items[i].busy *= factor;
    }
    for (size_t i = 0; i < job->edges.count; i++)
        job->edges.items[i].bytes_per_s *= factor;
}

bool stream_job_knows_bytes(const StreamJob *job) {
    for (size_t i = 0; i < job->edges.count; i++)
        if (job->edges.items[i].bytes_per_s > 0)
            return true;
    return !job->edges.count;
}
