/* The steady temperature of a square plate with one edge at 100 degrees and three at 0, by Jacobi
 * iteration. The grids stay on the device, and the sweeps are encoded once and replayed.
 *
 * usage: solver SOLVER_ZEBIN */
#include <err.h>
#include <stdio.h>
#include <zebind.h>

enum {
    SIDE = 65,
    CENTRE = SIDE / 2 * SIDE + SIDE / 2,
    PAIRS_PER_CHECK = 250
};

static const float hot = 100, tolerance = 1e-4f;

static struct zebind *zebind;

static void check(int status)
{
    if (status < 0)
        errx(1, "%s", zebind_error_message(zebind));
}

static void add_sweep(struct zebind_job *job, const char *from, const char *to)
{
    zebind_job_add_dispatch(job, "sweep", 2, (uint64_t[]){SIDE - 2, SIDE - 2}, NULL,
                            (uint64_t[]){1, 1});
    zebind_job_arg_buffer(job, from, 0);
    zebind_job_arg_buffer(job, to, 0);
}

static struct zebind_job *make_sweeps(const struct zebind_program *program)
{
    struct zebind_job *pair = zebind_job_new(zebind);
    struct zebind_prepared *prepared;

    zebind_job_set_program(pair, program);
    add_sweep(pair, "even", "odd");
    add_sweep(pair, "odd", "even");
    check(zebind_job_prepare(pair, &prepared));
    zebind_job_free(pair);
    return zebind_job_new_replay(prepared, PAIRS_PER_CHECK);
}

static struct zebind_job *make_measurement(const struct zebind_program *program, float *change)
{
    struct zebind_job *job = zebind_job_new(zebind);

    zebind_job_set_program(job, program);
    zebind_job_add_buffer(job, "change", NULL, sizeof *change);
    zebind_job_add_dispatch(job, "largest_change", 1, (uint64_t[]){SIDE * SIDE}, NULL, NULL);
    zebind_job_arg_buffer(job, "even", 0);
    zebind_job_arg_buffer(job, "odd", 0);
    zebind_job_arg_buffer(job, "change", 0);
    zebind_job_add_read(job, "change", change, sizeof *change);
    return job;
}

int main(int argc, char **argv)
{
    static float plate[SIDE * SIDE];
    struct zebind_program *program;
    float change = hot, centre;
    int sweep_count = 0;

    if (argc != 2)
        errx(2, "usage: solver SOLVER_ZEBIN");
    for (int x = 0; x < SIDE; x++)
        plate[x] = hot;
    zebind = zebind_new(NULL);
    check(zebind_load_file(zebind, argv[1], NULL, &program));
    check(zebind_create_buffer(zebind, "even", plate, sizeof plate));
    check(zebind_create_buffer(zebind, "odd", plate, sizeof plate));

    struct zebind_job *sweeps = make_sweeps(program);
    struct zebind_job *measurement = make_measurement(program, &change);
    for (; change > tolerance; sweep_count += 2 * PAIRS_PER_CHECK) {
        /* Both calls are on their way before either is answered. */
        check(zebind_job_submit(sweeps, NULL, NULL));
        check(zebind_job_submit(measurement, NULL, NULL));
        check(zebind_job_wait(sweeps));
        check(zebind_job_wait(measurement));
    }
    check(zebind_read_buffer(zebind, "even", CENTRE * sizeof centre, &centre, sizeof centre));
    printf("The centre is at %.0f degrees, after %d sweeps on %s\n", centre, sweep_count,
           zebind_program_device(program));

    zebind_job_free(sweeps);
    zebind_job_free(measurement);
    zebind_free(zebind);
}
