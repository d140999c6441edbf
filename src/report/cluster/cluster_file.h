/* What `weir show` prints for a cluster. Both take a Cluster. */
#pragma once

#include "report/page.h"

/* A cluster file, which reads back as the same cluster. */
void cluster_file_write_text(Page *page, const void *content);
void cluster_show_write_json(JsonWriter *json, const void *content);
