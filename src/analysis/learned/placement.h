/* Chooses the machines of a query together with its parallelism.
 *
 * The engine puts slots wherever it has workers, so a weak machine or a thin link can hold the
 * whole query back. The choice is therefore which machines to leave out. */
#pragma once

#include "analysis/learned/optimiser.h"

/* Leaves the query on the best machines, at the best parallelism for them. It keeps all machines
 * unless fewer are clearly better. False if memory runs out. */
bool optimise_placement(Predictor *predictor, Query *query, const Objective *objective);
