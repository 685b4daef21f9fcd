#include <err.h>
#include <stdio.h>
#include <zebind.h>

int main(void)
{
    float in[4] = {1, 2, 3, 4.5f}, out[4];
    struct zebind *zebind = zebind_new(NULL);
    struct zebind_job *job = zebind_job_new(zebind);

    zebind_job_set_zebin_file(job, "square.zebin");
    zebind_job_add_buffer(job, "in", in, sizeof in);
    zebind_job_add_buffer(job, "out", NULL, sizeof out);
    zebind_job_add_dispatch(job, "square", 1, (uint64_t[]){4}, NULL, NULL);
    zebind_job_arg_buffer(job, "in", 0);
    zebind_job_arg_buffer(job, "out", 0);
    zebind_job_arg_integer(job, 4);
    zebind_job_add_read(job, "out", out, sizeof out);
    if (zebind_job_run(job) < 0)
        errx(1, "%s", zebind_error_message(zebind));

    printf("%g %g %g %g on %s\n", out[0], out[1], out[2], out[3], zebind_job_device(job));
    zebind_job_free(job);
    zebind_free(zebind);
}
