/* cmocka, and what unit tests share. Tests run in the repository's root. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "model/job.h"

#define assert_near(actual, expected, tolerance)                                                   \
    assert_near_at(actual, expected, tolerance, __FILE__, __LINE__)
#define assert_contains(text, part) assert_contains_at(text, part, __FILE__, __LINE__)

void assert_near_at(double actual, double expected, double tolerance, const char *file, int line);
void assert_contains_at(const char *text, const char *part, const char *file, int line);

/* Reads `content` as a source, through a temporary file. Free with weir_job_free. */
Job *open_bytes(Slice content, Error *error);
/* The same, and fails the test if it cannot be read. */
Job *open_text(const char *content);
