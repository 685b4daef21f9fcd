/* cmocka, with the headers that it needs first. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

/* cmocka 2 prefers names, such as assert_uint_in_range, that Debian 12's cmocka lacks. */
#define CMOCKA_DISABLE_DEPRECATION_WARNINGS
#include <cmocka.h>

#include "base/macro.h"

#define TEST(name) static void name(void **state UNUSED)
