/* What the history knows of each operator's capacity, and of which job that is. */
#pragma once

#include "model/curve.h"
#include "model/load_log.h"
#include "model/samples.h"
#include "store/sql.h"

/* These take one curve for each vertex. Reading fills zeroed ones. */
bool curves_write(Database *database, const Window *window, const Curve *curves, Error *error);
bool curves_read(Database *database, const Window *window, Curve *curves, Error *error);

/* Writes the latest slot, and drops those that a log has no room for. */
bool past_write(Database *database, const Window *window, const JobPast *past, Error *error);
bool past_read(Database *database, const Window *window, JobPast *past, Error *error);
