/* A size in the form that outlasts a deployment, in the words and the syntax of the job's engine.
 */
#pragma once

#include "base/warnings.h"

/* Any text but the JSON may be NULL. */
typedef struct {
    const char *summary; /* a paragraph that leads to the patch, the setting or the code */
    const char *patch;   /* lines to apply */
    const char *setting; /* one line of configuration */
    Texts code;          /* where only the job's code can set it */
    Warnings notes;      /* what could keep the patch from holding */
    const char *lack;    /* what the patch leaves out */
    const char *refusal; /* why --patch cannot be had */
    const char *memory;  /* lines of configuration, if the workers' memory should change */
    const char *json;    /* members of an object */
} Deployment;
