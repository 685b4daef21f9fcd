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

void discard_begin(void)
{
    /* It repeats, since the first signal may come before the wait has begun. */
    struct timeval period = {.tv_usec = PATIENCE_US};

    signal(SIGALRM, on_alarm);
    setitimer(ITIMER_REAL, &(struct itimerval){period, period}, NULL);
}

void discard_end(void)
{
    setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL);
}

void discard_socket(int fd)
{
    discard_begin();
    close(fd);
    discard_end();
}
