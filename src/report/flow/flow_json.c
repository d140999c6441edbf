#include "report/flow/flow_answers.h"

static void write_bottleneck(JsonWriter *json, const Flow *flow, const Bottleneck *bottleneck) {
    static const char *const kinds[] = {[BOTTLENECK_NONE] = NULL,
                                        [BOTTLENECK_CORES] = "cores",
                                        [BOTTLENECK_COMPUTING] = "computing",
                                        [BOTTLENECK_WAITING] = "waiting",
                                        [BOTTLENECK_NETWORK] = "network"};
    bool exists = bottleneck->kind != BOTTLENECK_NONE;
    json_string(json, "bottleneck", exists ? flow->operators.items[bottleneck->op].name : NULL);
    json_string(json, "bottleneck_kind", kinds[bottleneck->kind]);
    json_string(json, "bottleneck_machine",
                exists && flow->machines.count > 1 ? flow->machines.items[bottleneck->machine].name
                                                   : NULL);
}

static void write_loads(JsonWriter *json, const Scenario *scenario, const Forecast *forecast) {
    json_open_array(json, "operators");
    for (size_t i = 0; i < forecast->loads.count; i++) {
        const OperatorLoad *load = &forecast->loads.items[i];
        const FlowOperator *op = &scenario->flow->operators.items[load->op];
        json_open_object(json, NULL);
        json_string(json, "name", op->name);
        json_integer(json, "parallelism", flow_copies(op));
        if (scenario->is_stream) {
            json_number(json, "rate", load->records);
            json_number(json, "utilization", load->time_s);
        } else {
            json_integer(json, "segment", load->segment + 1);
            json_number(json, "records", load->records);
            json_number(json, "cpu_s", load->cpu_s);
            json_number(json, "wait_s", load->wait_s);
            json_number(json, "send_s", load->send_s);
            json_number(json, "busy_per_copy_s", load->time_s);
        }
        json_close_object(json);
    }
    json_close_array(json);
}

static void write_formulas(JsonWriter *json, const Formulas *formulas) {
    json_open_object(json, "formulas");
    json_number(json, "sum_s", formulas->sum_s);
    json_number(json, "critical_path_s", formulas->critical_path_s);
    json_number(json, "bottleneck_s", formulas->bottleneck_s);
    json_number(json, "one_pipeline_s", formulas->one_pipeline_s);
    json_close_object(json);
}

static void write_cores(JsonWriter *json, const Scenario *scenario, const Forecast *forecast) {
    json_number(json, "cores", forecast->cores ? forecast->cores : forecast->total_cores);
    json_integer(json, "machines", (int64_t)scenario->flow->machines.count);
    json_number(json, "total_cores", forecast->total_cores);
}

static void write_times(JsonWriter *json, const Scenario *scenario, const Forecast *forecast) {
    json_number(json, "response_time_s", scenario->is_stream ? NAN : forecast->time_s);
    json_number(json, "low_s", forecast->low_s);
    json_number(json, "high_s", forecast->high_s);
}

static void write_reordering(JsonWriter *json, const Scenario *given, const FlowCase *one) {
    Scenario scenario = *given;
    const Forecast *forecast = one->is_improved ? &one->reordered : &one->forecast;
    if (one->is_improved)
        scenario.flow = &one->reordering.flow;
    json_open_object(json, "reordered");
    write_times(json, &scenario, forecast);
    json_number(json, "gain_s", one->forecast.time_s - forecast->time_s);
    json_boolean(json, "exhaustive", one->reordering.is_exhaustive);
    json_open_array(json, "order");
    for (size_t i = 0; i < forecast->loads.count; i++)
        json_string(json, NULL, scenario.flow->operators.items[forecast->loads.items[i].op].name);
    json_close_array(json);
    write_loads(json, &scenario, forecast);
    json_close_object(json);
}

static void write_case(JsonWriter *json, const FlowPrediction *prediction, const FlowCase *one) {
    const Scenario *scenario = &prediction->scenario;
    const Forecast *forecast = &one->forecast;
    json_open_object(json, NULL);
    write_cores(json, scenario, forecast);
    write_times(json, scenario, forecast);
    json_number(json, "latency_s", scenario->is_stream ? forecast->time_s : NAN);
    json_number(json, "throughput", forecast->throughput_per_s);
    json_string(json, "method", scenario->is_stream ? "queueing" : "simulation");
    if (scenario->is_stream)
        json_number(json, "capacity", forecast->capacity_per_s);
    else
        json_number(json, "closed_form_s", forecast->closed_form_s);
    json_number(json, "alpha", forecast->alpha * scenario_pace(scenario));
    write_bottleneck(json, scenario->flow, &forecast->bottleneck);
    if (prediction->shows_formulas)
        write_formulas(json, &forecast->formulas);
    if (prediction->shows_reordering)
        write_reordering(json, scenario, one);
    write_loads(json, scenario, forecast);
    json_close_object(json);
}

void flow_prediction_write_json(JsonWriter *json, const void *content) {
    const FlowPrediction *prediction = content;
    json_open_array(json, "predictions");
    for (size_t i = 0; i < prediction->cases.count; i++)
        write_case(json, prediction, &prediction->cases.items[i]);
    json_close_array(json);
    json_integer(json, "useful_cores", prediction->knee.cores);
    json_boolean(json, "calibrated", prediction->scenario.calibration != NULL);
    const RunCheck *check = &prediction->check;
    if (!check->cores) {
        json_string(json, "replay_check", NULL);
        return;
    }
    json_open_object(json, "replay_check");
    json_integer(json, "cores", check->cores);
    json_number(json, "recorded_s", check->measured_s);
    json_number(json, "replayed_s", check->modelled_s);
    json_number(json, "error", check->modelled_s / check->measured_s - 1);
    json_close_object(json);
}

void flow_sizing_write_json(JsonWriter *json, const void *content) {
    const FlowSizing *sizing = content;
    const Flow *flow = sizing->scenario.flow;
    write_cores(json, &sizing->scenario, &sizing->forecast);
    json_number(json, "deadline_s", sizing->deadline_s);
    write_times(json, &sizing->scenario, &sizing->forecast);
    json_number(json, "safe_cores", sizing->meets_deadline ? (double)sizing->scenario.cores : NAN);
    json_number(json, "hopeful_cores", sizing->hopeful_cores ? (double)sizing->hopeful_cores : NAN);
    write_bottleneck(json, flow, &sizing->forecast.bottleneck);
    json_open_array(json, "operators");
    for (size_t i = 0; i < flow->operators.count; i++) {
        const FlowOperator *op = &flow->operators.items[i];
        json_open_object(json, NULL);
        json_string(json, "name", op->name);
        json_integer(json, "parallelism", flow_copies(&sizing->given->operators.items[i]));
        json_integer(json, "recommended", flow_copies(op));
        json_number(
            json, "true_rate_per_instance",
            1 / scenario_pace(&sizing->scenario) /
                (sizing->forecast.alpha * known_or(op->cost_s, 0) + known_or(op->wait_s, 0)));
        json_close_object(json);
    }
    json_close_array(json);
}
