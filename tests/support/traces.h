/* Traces in tests: written with ' for ", and compared as text with times in microseconds. */
#pragma once

#include "support/damage.h"

#define SPAN(tid, name, ts, dur, more)                                                             \
    "{'ph':'X','pid':1,'tid':'" #tid "','name':'" name "','ts':" #ts ",'dur':" #dur more "},\n"

const char *json_of(Arena *arena, const char *text);
Job *open_trace(const char *text);

/* "worker operator type 0-10; …" and "worker 10 > worker 12 type; …", in the trace's order. */
const char *activities_text(Job *job);
const char *messages_text(Job *job);
