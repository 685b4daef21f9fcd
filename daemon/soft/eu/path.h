/* SPDX-License-Identifier: MIT */
/* The ways to carry out instructions and messages, from the slowest. All give the same results. */
#pragma once

enum eu_path {
    EU_PATH_GENERAL, /* lane by lane; it defines what they mean */
    EU_PATH_PORTABLE,
    EU_PATH_AVX2,
    EU_PATH_AVX512,
    EU_PATH_COUNT
};

/* The host has all up to this one. */
enum eu_path eu_fastest_path(void);
