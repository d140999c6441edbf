/* What a Kettle step or a Hop transform does to the flow of rows, told by its type and settings. */
#pragma once

#include "io/xml.h"
#include "model/flow.h"

/* Kettle and Hop have one format, under two sets of names. */
typedef struct {
    const char *root, *step; /* elements, and the words that messages use */
    const char *job_root;    /* of the files that only run flows one after another */
    const char *action;      /* the path to the first of those files' actions */
    const char *flow_ending, *job_ending;
    const char *error_record, *error_source, *error_target;
    const char *listed_step; /* of a step that names several others */
    const char *sourcing_step, *xml_join_target;
    const char *drawn, *buffer_rows; /* NULL if the file does not decide on that */
} EtlDialect;

/* Kettle's booleans are Y and N. */
bool etl_flag(const XmlElement *parent, const char *path, bool if_absent);
/* A whole number in plain digits, as the engines demand. */
bool etl_parse_count(const char *text, double *count);

/* `types` are separated by spaces. */
bool etl_has_type(const XmlElement *step, const char *types);

bool etl_step_blocks(const XmlElement *step);
bool etl_step_names_targets(const XmlElement *step);
bool etl_step_distributes(const XmlElement *step);
/* True if it holds its rows back until the steps that it lists have ended. */
bool etl_step_waits(const XmlElement *step);
/* Does it drain the input of that name before it streams the others? */
bool etl_step_reads_first(const EtlDialect *dialect, const XmlElement *step, const char *input,
                          bool is_first_input);
/* Those that its own settings decide. */
StepTraits etl_step_traits(const XmlElement *step);
/* Sets the records or the rate of a source whose file states them. */
void etl_step_state_rows(const XmlElement *step, FlowOperator *op);
