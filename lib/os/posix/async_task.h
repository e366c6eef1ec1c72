/* Runs a function beside its caller, so that two independent steps of the start overlap. */
#ifndef LIB_OS_POSIX_ASYNC_TASK_H
#define LIB_OS_POSIX_ASYNC_TASK_H

#include <pthread.h>
#include <sched.h>
#include <stdbool.h>

#include "lib/base/error.h"

struct async_task {
    int (*run)(void *context, struct error *error); /* calls no service of the plugin host */
    void *context;
    cpu_set_t cpus; /* those that the caller may use */
    pthread_t thread;
    bool has_thread;
    int result;
    struct error error;
};

/* With one processor, or where no thread can be made, this runs the function before it returns. */
void async_task_start(struct async_task *task);
/* Waits for the function if it is running, and returns its result and error; 0 if it never ran. */
int async_task_wait(struct async_task *task, struct error *error);

#endif
