/* Finds the file that an action calls, without the variables and the folders that the engine had.
 */
#pragma once

#include "engines/etl/steps.h"

typedef struct {
    const char *name; /* as written, without its folders */
    const char *path; /* absolute, and without links; NULL if none is found */
    bool is_guess;    /* only the end of what is written leads to it */
} CalledFile;

/* `caller` is the absolute path of the workflow's file, or NULL. It looks at local files only. */
CalledFile etl_find_called_file(Arena *arena, const EtlDialect *dialect, const char *caller,
                                const XmlElement *workflow, const XmlElement *action);

/* NULL unless it is a regular file. */
const char *etl_real_path(Arena *arena, const char *path);
