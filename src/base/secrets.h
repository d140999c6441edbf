/* Names, statements and failures may quote a password or a key. It is masked where text enters the
 * model, and in every message, so no writer has to think of it. docs/formats.md lists the forms. */
#pragma once

#include "base/arena.h"

/* A copy with a * for each secret. To mask it again changes nothing. */
const char *secrets_masked(Arena *arena, Slice text);
/* The same, but `text` itself if it holds no secret. */
const char *secrets_masked_if_any(Arena *arena, const char *text);
/* Makes texts equal that differ only in their numbers, without changing whether they hold a secret.
 */
void secrets_blur_numbers(char *text, size_t length);
