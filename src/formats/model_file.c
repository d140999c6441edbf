#include "formats/model_file.h"

#include "formats/model_upgrade.h"
#include "io/output_file.h"
#include "io/text.h"

#include <xxhash.h>

#if defined(__BYTE_ORDER__) && __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "model files are little-endian"
#endif

/* A change to the features, the network or the analytic model needs a new version. */
enum {
    VERSION = 2
};

typedef struct {
    char magic[8];
    uint32_t version, query_count;
    uint64_t checksum; /* of the parts */
} ModelHeader;

typedef struct {
    void *bytes;
    size_t size;
} ModelSection;

enum {
    PART_COUNT = 4
};

static const char magic[8] = {'w', 'e', 'i', 'r', 'c', 'o', 's', 't'};

/* The build makes these from model/flink.model. */
extern const unsigned char shipped_model[];
extern const size_t shipped_model_size;

static void list_parts(const Model *model, ModelSection parts[PART_COUNT]) {
    parts[0] = (ModelSection){(void *)&model->facts, sizeof model->facts};
    parts[1] = (ModelSection){(void *)&model->scaling, sizeof model->scaling};
    parts[2] =
        (ModelSection){model->weights, MEMBER_COUNT * network_weight_count() * sizeof(float)};
    parts[3] = (ModelSection){model->queries.items, model->queries.count * sizeof(uint64_t)};
}

static uint64_t checksum_of(const ModelSection parts[PART_COUNT]) {
    uint64_t checksum = 0;
    for (int i = 0; i < PART_COUNT; i++)
        checksum = XXH64(parts[i].bytes, parts[i].size, checksum);
    return checksum;
}

static bool are_moderate(const float *numbers, size_t count) {
    bool are = true;
    for (size_t i = 0; i < count; i++)
        are &= fabsf(numbers[i]) < 1e6F;
    return are;
}

static bool has_sound_numbers(const Model *model) {
    double facts[sizeof model->facts / sizeof(double)];
    memcpy(facts, &model->facts, sizeof facts);
    for (size_t i = 0; i < COUNT_OF(facts); i++)
        if (!isfinite(facts[i]))
            return false;
    for (int i = 0; i < COST_COUNT; i++)
        if (!(model->facts.costs.of[i] >= 0 && model->facts.costs.of[i] < 1e6))
            return false;
    for (int block = 0; block < ENCODER_COUNT; block++)
        if (!are_moderate(model->scaling.mean[block], FLAT_FEATURES) ||
            !are_moderate(model->scaling.factor[block], FLAT_FEATURES))
            return false;
    return model->facts.costs.of[COST_SOURCE] > 0 && model->facts.runs >= 1 &&
           model->facts.runs < 1e15 &&
           are_moderate(model->weights, MEMBER_COUNT * network_weight_count());
}

bool model_parse(Arena *arena, const char *name, Slice bytes, Model *model, Error *error) {
    ModelHeader header;
    if (bytes.length < sizeof header || memcmp(bytes.bytes, magic, sizeof magic) != 0)
        return error_set(error, "%s: is not a model as weir model train saves it", name);
    memcpy(&header, bytes.bytes, sizeof header);
    if (header.version != VERSION && header.version != 1)
        return error_set(error,
                         "%s: is a model of version %u, and this weir reads up to version %d", name,
                         header.version, VERSION);
    *model = (Model){.queries.count = header.query_count};
    ModelSection stored[PART_COUNT], parts[PART_COUNT];
    size_t size = sizeof header, first_sizes[PART_COUNT - 1];
    list_parts(model, stored);
    first_model_sizes(first_sizes);
    for (int i = 0; i < PART_COUNT; size += stored[i++].size) {
        stored[i].size =
            header.version == 1 && i < PART_COUNT - 1 ? first_sizes[i] : stored[i].size;
        stored[i].bytes = (void *)(bytes.bytes + MIN(size, bytes.length));
    }
    if (bytes.length != size)
        return error_set(error, "%s: is damaged: it has %zu bytes, and should have %zu", name,
                         bytes.length, size);
    if (checksum_of(stored) != header.checksum)
        return error_set(error, "%s: is damaged: its checksum does not match", name);
    model->weights = ARENA_NEW(arena, float, MEMBER_COUNT *network_weight_count());
    if (!model->weights || !ARRAY_RESERVE(arena, model->queries, model->queries.count + 1))
        return error_no_memory(error);
    list_parts(model, parts);
    if (header.version == 1)
        first_model_upgrade(stored[0].bytes, model);
    for (int i = header.version == 1 ? PART_COUNT - 1 : 0; i < PART_COUNT; i++)
        memcpy(parts[i].bytes, stored[i].bytes, parts[i].size);
    return has_sound_numbers(model) ||
           error_set(error, "%s: is damaged: it holds numbers that no training gives", name);
}

bool model_load(Arena *arena, const char *location, Model *model, Error *error) {
    if (!location || strcmp(location, SHIPPED_MODEL) == 0)
        return model_parse(arena, "the built-in model",
                           (Slice){(const char *)shipped_model, shipped_model_size}, model, error);
    Source *source = source_open(location, NULL, NULL, error);
    Arena scratch = {0};
    Slice bytes;
    bool loaded = source &&
                  (source_part_count(source) == 1 ||
                   error_set(error, "%s: is not one file", source_name(source))) &&
                  text_read_bytes(&scratch, source, 0, &bytes, error) &&
                  model_parse(arena, source_name(source), bytes, model, error);
    arena_free(&scratch);
    source_close(source);
    return loaded;
}

static bool write_model(FILE *file, const void *context, Error *error) {
    const Model *model = context;
    ModelSection parts[PART_COUNT];
    list_parts(model, parts);
    ModelHeader header = {.version = VERSION,
                          .query_count = (uint32_t)model->queries.count,
                          .checksum = checksum_of(parts)};
    memcpy(header.magic, magic, sizeof magic);
    fwrite(&header, sizeof header, 1, file);
    for (int i = 0; i < PART_COUNT; i++)
        fwrite(parts[i].bytes, 1, parts[i].size, file);
    return has_sound_numbers(model) || error_set(error, "the training did not converge");
}

bool model_save(const Model *model, const char *path, Error *error) {
    return output_file_write(path, write_model, model, error);
}
