/* All the settings that an application was given, so that two runs can be compared. */
#pragma once

#include "base/array.h"
#include "model/settings.h"

typedef ARRAY(Property) SparkPropertyList;

/* Adds a key and its value, unless Spark sets it anew for each run. */
void spark_list_property(Arena *arena, const Slice pair[2], SparkPropertyList *list);
