#include "lib/os/posix/async_task.h"

static void *run(void *argument)
{
    struct async_task *task = argument;
    task->result = task->run(task->context, &task->error);
    return NULL;
}

void async_task_start(struct async_task *task)
{
    task->has_thread = pthread_create(&task->thread, NULL, run, task) == 0;
    if (!task->has_thread)
        run(task);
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
