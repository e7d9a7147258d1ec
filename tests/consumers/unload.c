/* Closes the shared library while a thread still has a stack in its pool, which its exit frees. */
#include <ncont/ncont.h>

#include <dlfcn.h>
#include <pthread.h>
#include <stdlib.h>

#define FIND(library, function) ((__typeof__(&(function)))dlsym(library, #function))

static void *use_and_close(void *path) {
    void *library = dlopen(path, RTLD_NOW);
    ncont_stack *stack;
    if (!library || FIND(library, ncont_stack_acquire)(&stack, 65536) != NCONT_OK)
        abort();
    FIND(library, ncont_stack_release)(stack);
    dlclose(library);
    return NULL;
}

int main(int argc, char **argv) {
    pthread_t thread;
    return argc != 2 || pthread_create(&thread, NULL, use_and_close, argv[1]) ||
           pthread_join(thread, NULL);
}
