/* What a stack of a task's thread says. */
#pragma once

#include "model/stacks.h"
#include "model/topology.h"

/* The frames of a thread dump's or an exception's text, up to the next cause: each is like
 * "a.b.Class.method(File.java:7)", and the innermost comes first. */
Texts flink_frames(Arena *arena, Slice text);

/* Not of Flink, of Java or Scala, or of generated code. */
bool flink_is_users_frame(const char *frame);

/* Fills in all but the vertex and the count. A flame graph's frames will also do. */
StackCount flink_read_stack(Arena *arena, const Chain *chain, Texts frames);
