/* Text that came from somebody else, made safe to show. */
#pragma once

#include "base/macro.h"

/* The length of the valid UTF-8 character at the start of `text`, or 0 if there is none. */
size_t text_decode(const char *text, size_t length, uint32_t *code_point);

/* Whether a terminal or a log would act on this character instead of showing it. */
bool text_is_control(uint32_t code_point);

/* Copies `text` as one printable line: control characters and invalid UTF-8 become "\xNN". What
 * does not fit is cut at a character's boundary. The result ends with a NUL. */
void text_escape(char *out, size_t size, const char *text, size_t length);

enum {
    TEXT_SHORT_SIZE = 101
};

/* Returns a name that fits as it is. A longer one, as C++ templates give, loses its middle. */
const char *text_shorten(char out[TEXT_SHORT_SIZE], const char *name);

/* For messages and tables. The result lasts until the end of the enclosing block. */
#define SHORT_NAME(name) text_shorten((char[TEXT_SHORT_SIZE]){0}, name)

enum {
    NEAR_NAME_MAX_LENGTH = 64
};

/* Finds the name that a misspelt one most likely meant: offer each candidate, then read `best`,
 * which stays NULL if none is close. */
struct near_name {
    const char *given;
    const char *best;
    size_t distance;
    char advice[NEAR_NAME_MAX_LENGTH + 32];
};

void near_name_offer(struct near_name *search, const char *candidate);

/* The end of a message: "; did you mean NAME?", which lasts as long as `search`; or `otherwise` if
 * no name is close. `format` has one %s, and quotes the name as the rest of the message would. */
const char *did_you_mean(struct near_name *search, const char *format, const char *otherwise);
