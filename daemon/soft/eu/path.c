/* SPDX-License-Identifier: MIT */
#include "soft/eu/path.h"

#ifdef __x86_64__
#include <sys/platform/x86.h>
#endif

/* The features are those of eu_vector_builds in meson.build. Asking the C library lets
 * GLIBC_TUNABLES turn them off. */
enum eu_path eu_fastest_path(void)
{
#ifdef __x86_64__
    if (CPU_FEATURE_ACTIVE(AVX2) && CPU_FEATURE_ACTIVE(FMA) && CPU_FEATURE_ACTIVE(F16C) &&
        CPU_FEATURE_ACTIVE(BMI1) && CPU_FEATURE_ACTIVE(BMI2)) {
        /* glibc 2.36 tests VL's bit with a shift that overflows. */
        if (CPU_FEATURE_ACTIVE(AVX512F) && __builtin_cpu_supports("avx512vl") &&
            CPU_FEATURE_ACTIVE(AVX512BW) && CPU_FEATURE_ACTIVE(AVX512DQ) &&
            CPU_FEATURE_ACTIVE(AVX512CD))
            return EU_PATH_AVX512;
        return EU_PATH_AVX2;
    }
#endif
    return EU_PATH_PORTABLE;
}
