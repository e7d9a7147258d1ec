/* The harness's threads and processes. */
#include "harness.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

struct test_thread {
    pthread_t handle;
    void (*run)(void *);
    void *arg;
};

static void *thread_main(void *self) {
    const struct test_thread *thread = self;
    thread->run(thread->arg);
    return NULL;
}

struct test_thread *test_thread_start(void (*run)(void *), void *arg) {
    struct test_thread *thread = malloc(sizeof *thread);
    CHECK(thread);
    thread->run = run;
    thread->arg = arg;
    CHECK_EQ(pthread_create(&thread->handle, NULL, thread_main, thread), 0);
    return thread;
}

void test_thread_join(struct test_thread *thread) {
    CHECK_EQ(pthread_join(thread->handle, NULL), 0);
    free(thread);
}

void test_sleep_ms(int milliseconds) {
    nanosleep(&(struct timespec){milliseconds / 1000, milliseconds % 1000 * 1000000L}, NULL);
}

bool test_run_child(const struct test_case *test, char *errors, size_t size) {
    FILE *log = tmpfile();
    CHECK(log);
    fflush(NULL);
    pid_t child = fork();
    CHECK(child >= 0);
    if (!child) {
        setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
        dup2(fileno(log), STDERR_FILENO);
        test->run();
        _exit(0);
    }
    int status;
    CHECK_EQ(waitpid(child, &status, 0), child);
    rewind(log);
    errors[fread(errors, 1, size - 1, log)] = '\0';
    fclose(log);
    return status == 0;
}
