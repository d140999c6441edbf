#include "report/cluster/cluster_file.h"

#include "model/cluster.h"

#include <math.h>

static void put_text(FILE *file, const char *before, const char *text) {
    if (!text)
        return;
    fputs(before, file);
    json_quote(file, text);
}

static void put_number(FILE *file, const char *before, double value, const char *unit) {
    if (!isnan(value))
        fprintf(file, "%s%.12g%s", before, value, unit);
}

static void put_bytes(FILE *file, const char *before, double bytes) {
    bool is_round = fmod(bytes, 0x1p30) == 0;
    put_number(file, before, bytes / (is_round ? 0x1p30 : 0x1p20), is_round ? "GiB" : "MiB");
}

static void put_rate(FILE *file, const char *before, double bytes_per_s) {
    bool is_large = bytes_per_s >= 125e6;
    put_number(file, before, bytes_per_s / (is_large ? 125e6 : 125e3), is_large ? "Gbit" : "Mbit");
}

static void put_host(FILE *file, const HostType *type) {
    put_text(file, "  - {name: ", type->name);
    fprintf(file, ", count: %u", type->count);
    put_number(file, ", cores: ", type->cores, "");
    put_number(file, ", slots: ", type->slots == MAX(type->cores, 1) ? NAN : type->slots, "");
    put_number(file, ", speed: ", type->speed, "");
    put_bytes(file, ", memory: ", type->memory_bytes);
    put_rate(file, ", link: ", type->link_bytes_per_s);
    put_text(file, ", rack: ", type->rack);
    put_number(file, ", price: ", type->price_per_hour, "");
    for (size_t i = 0; i < type->names.count; i++)
        put_text(file,
                 !i      ? ",\n     names: ["
                 : i % 3 ? ", "
                         : ",\n             ",
                 type->names.items[i]);
    fputs(type->names.count ? "]}\n" : "}\n", file);
}

static void put_sharing(FILE *file, const Cluster *cluster) {
    for (size_t i = 0; i < cluster->queues.count; i++) {
        const ClusterQueue *queue = &cluster->queues.items[i];
        put_text(file, i ? "  - {name: " : "queues:\n  - {name: ", queue->name);
        fprintf(file, ", capacity: %.6g%%, max: %.6g%%}\n", 100 * queue->capacity,
                100 * queue->max);
    }
    for (size_t i = 0; i < cluster->rules.count; i++) {
        const ApplicationRule *rule = &cluster->rules.items[i];
        put_text(file, i ? "  - {match: " : "applications:\n  - {match: ", rule->match);
        put_text(file, ", queue: ",
                 rule->queue == NO_ID ? NULL : cluster->queues.items[rule->queue].name);
        put_number(file, ", deadline: ", rule->deadline_s, "s");
        fputs("}\n", file);
    }
}

void cluster_file_write_text(Page *page, const void *content) {
    const Cluster *cluster = content;
    FILE *file = page->file;
    if (!cluster_has_links(cluster))
        fputs("# Give each host its link, such as link: 10Gbit, for the network to count.\n", file);
    fprintf(file, "scheduler: %s\n", scheduler_names[cluster->scheduler]);
    if (cluster->storage)
        fprintf(file, "storage: %s\n", storage_names[cluster->storage]);
    put_bytes(file,
              "memory_step: ", cluster->memory_step_bytes > 0 ? cluster->memory_step_bytes : NAN);
    fputs(cluster->memory_step_bytes > 0 ? "\nhosts:\n" : "hosts:\n", file);
    for (size_t i = 0; i < cluster->types.count; i++)
        put_host(file, &cluster->types.items[i]);
    for (size_t i = 0; i < cluster->racks.count; i++) {
        put_text(file, i ? "  - {name: " : "racks:\n  - {name: ", cluster->racks.items[i].name);
        put_rate(file, ", uplink: ", cluster->racks.items[i].uplink_bytes_per_s);
        fputs("}\n", file);
    }
    put_sharing(file, cluster);
}

static void write_host(JsonWriter *json, const HostType *type) {
    json_open_object(json, NULL);
    json_string(json, "name", type->name);
    json_integer(json, "count", type->count);
    json_number(json, "cores", type->cores);
    json_number(json, "slots", type->slots);
    json_number(json, "speed", type->speed);
    json_number(json, "memory_bytes", type->memory_bytes);
    json_number(json, "link_bytes_per_s", type->link_bytes_per_s);
    json_string(json, "rack", type->rack);
    json_number(json, "price", type->price_per_hour);
    json_open_array(json, "names");
    for (size_t i = 0; i < type->names.count; i++)
        json_string(json, NULL, type->names.items[i]);
    json_close_array(json);
    json_close_object(json);
}

void cluster_show_write_json(JsonWriter *json, const void *content) {
    const Cluster *cluster = content;
    json_members(json, "\"format\":\"cluster\",\"operators\":[],\"edges\":[]");
    json_open_object(json, "counts");
    json_members(json, "\"operators\":0,\"edges\":0");
    json_integer(json, "hosts", (int64_t)cluster_host_count(cluster));
    json_close_object(json);
    json_string(json, "scheduler", scheduler_names[cluster->scheduler]);
    json_open_array(json, "hosts");
    for (size_t i = 0; i < cluster->types.count; i++)
        write_host(json, &cluster->types.items[i]);
    json_close_array(json);
    json_open_array(json, "queues");
    for (size_t i = 0; i < cluster->queues.count; i++) {
        json_open_object(json, NULL);
        json_string(json, "name", cluster->queues.items[i].name);
        json_number(json, "capacity", cluster->queues.items[i].capacity);
        json_number(json, "max", cluster->queues.items[i].max);
        json_close_object(json);
    }
    json_close_array(json);
}
