/* The files in which people draw their flows and workflows. */
#include "engines/etl/formats.h"

#include "engines/etl/flow.h"
#include "engines/etl/workflow.h"
#include "model/vocabulary.h"

static const EtlDialect kettle_dialect = {.root = "transformation",
                                          .step = "step",
                                          .job_root = "job",
                                          .action = "entries/entry",
                                          .flow_ending = ".ktr",
                                          .job_ending = ".kjb",
                                          .error_record = "step_error_handling/error",
                                          .error_source = "source_step",
                                          .error_target = "target_step",
                                          .listed_step = "steps/step",
                                          .sourcing_step = "sourcing_step",
                                          .xml_join_target = "targetXMLstep",
                                          .drawn = "GUI/draw",
                                          .buffer_rows = "info/size_rowset"};

static const EtlDialect hop_dialect = {.root = "pipeline",
                                       .step = "transform",
                                       .job_root = "workflow",
                                       .action = "actions/action",
                                       .flow_ending = ".hpl",
                                       .job_ending = ".hwf",
                                       .error_record = "transform_error_handling/error",
                                       .error_source = "source_transform",
                                       .error_target = "target_transform",
                                       .listed_step = "transforms/transform",
                                       .sourcing_step = "sourcing_transform",
                                       .xml_join_target = "targetXmlTransform"};

static const char *copies_conf(Arena *arena, uint32_t copies) {
    return arena_printf(arena, "<copies>%u</copies>", copies);
}

static const char *kettle_buffer_conf(Arena *arena, double records) {
    return arena_printf(arena, "<size_rowset>%.0f</size_rowset>", records);
}

/* In the pipeline's run configuration. */
static const char *hop_buffer_conf(Arena *arena, double records) {
    return arena_printf(arena, "\"rowset_size\": \"%.0f\"", records);
}

static const Vocabulary kettle_vocabulary = {"Kettle", .copies_conf = copies_conf,
                                             .buffer_conf = kettle_buffer_conf};
static const Vocabulary hop_vocabulary = {"Hop", .copies_conf = copies_conf,
                                          .buffer_conf = hop_buffer_conf};

static bool sniff_file(const EtlDialect *dialect, Slice head) {
    Slice root = xml_root_name(head);
    return slice_is(root, dialect->root) || slice_is(root, dialect->job_root);
}

static bool read_file(const EtlDialect *dialect, Source *source, Job *job, Error *error) {
    Arena scratch = {0};
    const XmlElement *root = xml_read(&scratch, source, &job->arena, &job->warnings, error);
    bool read = root && (strcmp(root->name, dialect->job_root) == 0
                             ? etl_read_workflow(dialect, root, job, error)
                             : etl_read_flow(dialect, root, job, error));
    arena_free(&scratch);
    return read;
}

static bool sniff_kettle(Slice head) {
    return sniff_file(&kettle_dialect, head);
}

static bool read_kettle(Source *source, const ReadOptions *options, Job *job, Error *error) {
    (void)options;
    job->vocabulary = &kettle_vocabulary;
    return read_file(&kettle_dialect, source, job, error);
}

const Format kettle_format = {
    .name = "kettle", .sniff = sniff_kettle, .signs = SIGNS_LIKELY, .read = read_kettle};

static bool sniff_hop(Slice head) {
    return sniff_file(&hop_dialect, head);
}

static bool read_hop(Source *source, const ReadOptions *options, Job *job, Error *error) {
    (void)options;
    job->vocabulary = &hop_vocabulary;
    return read_file(&hop_dialect, source, job, error);
}

const Format hop_format = {
    .name = "hop", .sniff = sniff_hop, .signs = SIGNS_LIKELY, .read = read_hop};
