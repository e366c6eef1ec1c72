#include "lib/os/posix/async_task.h"

static void *run(void *argument)
{
    struct async_task *task = argument;
    /* The processes that it starts inherit this. */
    task->result = sched_setaffinity(0, sizeof task->cpus, &task->cpus) < 0
                       ? error_errno(&task->error, "cannot restore the CPU affinity")
                       : task->run(task->context, &task->error);
    return NULL;
}

/* In a virtual machine a new thread often waits behind its creator, which costs a start 1.1 ms. */
static bool start_on_another_cpu(struct async_task *task)
{
    pthread_attr_t attributes;
    int current = sched_getcpu();
    if (current < 0 || sched_getaffinity(0, sizeof task->cpus, &task->cpus) < 0 ||
        CPU_COUNT(&task->cpus) < 2 || pthread_attr_init(&attributes) != 0)
        return false;
    cpu_set_t others = task->cpus;
    CPU_CLR(current, &others);
    bool started = pthread_attr_setaffinity_np(&attributes, sizeof others, &others) == 0 &&
                   pthread_create(&task->thread, &attributes, run, task) == 0;
    pthread_attr_destroy(&attributes);
    return started;
}

void async_task_start(struct async_task *task)
{
    task->has_thread = start_on_another_cpu(task);
    if (!task->has_thread)
        task->result = task->run(task->context, &task->error);
}

int async_task_wait(struct async_task *task, struct error *error)
{
    if (task->has_thread)
        pthread_join(task->thread, NULL);
    task->has_thread = false;
    if (task->result < 0 && error)
        *error = task->error;
    return task->result;
}
