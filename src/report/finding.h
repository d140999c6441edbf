/* Findings, for every engine and answer. `run` is the one that they are on, or NULL. */
#pragma once

#include "model/finding.h"
#include "report/page.h"

/* A numbered list. */
void findings_write_text(Page *page, const Findings *findings, const Run *run, double duration_s);
/* The array "findings". */
void findings_write_json(JsonWriter *json, const Findings *findings, const Run *run);
/* One, without its place and its present settings. */
void finding_write_brief_json(JsonWriter *json, const char *key, const Finding *finding);
/* "settings" and "conf". */
void remedy_write_json(JsonWriter *json, const Remedy *remedy);

/* Lines to paste, each whole. Accepts NULL. */
void conf_write_text(Page *page, const char *indent, const char *conf);
