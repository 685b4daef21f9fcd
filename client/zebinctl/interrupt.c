#include "zebinctl/interrupt.h"

#include <signal.h>

#include "zebinctl/data/output.h"
#include "zebinctl/report.h"

static volatile sig_atomic_t deferred, pending;

static void on_signal(int number)
{
    if (number == SIGINT && deferred && !pending) {
        pending = true;
        return;
    }
    output_abandon();
    if (number == SIGINT)
        _exit(EXIT_CANCELLED);
    signal(number, SIG_DFL);
    raise(number);
}

void interrupt_set_up(void)
{
    static const int numbers[] = {SIGINT, SIGTERM, SIGHUP, SIGPIPE, SIGBUS};

    atexit(output_abandon);
    signal(SIGXFSZ, SIG_IGN);
    for (size_t i = 0; i < ARRAY_SIZE(numbers); i++) {
        struct sigaction inherited;

        /* nohup, for one, has us ignore a signal on purpose. */
        if (sigaction(numbers[i], NULL, &inherited) == 0 && inherited.sa_handler != SIG_IGN)
            sigaction(numbers[i], &(struct sigaction){.sa_handler = on_signal}, NULL);
    }
}

void interrupt_defer(void)
{
    deferred = true;
}

bool interrupt_pending(void)
{
    return pending;
}

void interrupt_resume(void)
{
    deferred = false;
    if (pending)
        die(EXIT_CANCELLED, "interrupted");
}
