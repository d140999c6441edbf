/* What `weir explain` prints. Both take an Explanation. */
#pragma once

#include "report/json_writer.h"
#include "report/page.h"

void explanation_write_text(Page *page, const void *content);
void explanation_write_json(JsonWriter *json, const void *content);
