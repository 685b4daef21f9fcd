/* Running a job's steps, while telling the user how they go. */
#pragma once

#include "zebinctl/job/job.h"

struct execution {
    struct zebind *zebind;
    const struct job *job;
    const char *first_device; /* whose hints, printf and times these are */

    uint64_t device_ns;
    json_t *hints;
    json_t *dispatches;         /* each one's kernel, group size and time */
    json_t *findings, *profile; /* of all devices; NULL unless they were asked for */
    FILE *printed;              /* where printf's output waits, with --json */
    char *printed_text;
    size_t printed_size;

    const struct step *step;
    uint64_t start_ns;
    uint64_t finished_dispatches;
};

/* On job->device. Dies if a step fails. */
void execute(struct execution *execution);

/* With --json, all that the kernels have printed. */
json_t *execution_printed(struct execution *execution);
