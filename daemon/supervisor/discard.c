#include "supervisor/discard.h"

#include <signal.h>
#include <sys/time.h>

#include "base/macro.h"

enum {
    PATIENCE_US = 500
};

static void on_alarm(UNUSED int number)
{
}

/* It repeats, since the first signal may come before the wait has begun. */
static void interrupt_every(suseconds_t period_us)
{
    struct timeval period = {.tv_usec = period_us};

    if (period_us)
        signal(SIGALRM, on_alarm);
    setitimer(ITIMER_REAL, &(struct itimerval){period, period}, NULL);
}

ssize_t discard_input(int fd)
{
    char bytes[64 * KIB];

    interrupt_every(PATIENCE_US);
    ssize_t size = read(fd, bytes, sizeof bytes);
    interrupt_every(0);
    return size;
}

void discard_socket(int fd)
{
    interrupt_every(PATIENCE_US);
    close(fd);
    interrupt_every(0);
}
