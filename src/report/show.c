#include "report/show.h"

void show_write_text(Page *page, const void *content) {
    const Shown *shown = content;
    page_paragraph(page, TONE_STRONG, "%s", shown->job->format);
}

void show_write_json(JsonWriter *json, const void *content) {
    const Shown *shown = content;
    const Flow *flow = shown->flow;
    json_string(json, "format", shown->job->format);
    json_open_array(json, "operators");
    for (size_t i = 0; i < flow->operators.count; i++) {
        const FlowOperator *op = &flow->operators.items[i];
        json_open_object(json, NULL);
        json_string(json, "name", op->name);
        json_integer(json, "parallelism", op->parallelism);
        json_boolean(json, "blocking", op->blocking);
        json_close_object(json);
    }
    json_close_array(json);
}

void show_write_dot(FILE *file, const Flow *flow) {
    (void)file, (void)flow;
}
