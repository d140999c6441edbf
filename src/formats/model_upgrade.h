/* Brings the parts of a model file of version 1 into today's shape, with the same answers. */
#pragma once

#include "analysis/learned/model.h"

/* The bytes of its facts, its scaling and its weights. */
void first_model_sizes(size_t sizes[3]);
/* `parts` holds those three. The model has zeroed facts, scaling and weights. */
void first_model_upgrade(const char *parts, Model *model);
