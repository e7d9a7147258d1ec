/* The classic mistake, in C or C++: an array of a narrower type is cast for AmbChoose, which would
   read past its end. With COUNT at 2 it reads no further than the array goes. */
#include <NativeContinuation.h>

static void __stdcall body(void) {
    static const uint16_t values[sizeof(size_t)] = {1, 2, 3, 4};
    AmbChoose((const size_t *)values, COUNT);
}

int main(void) {
    RunAmb(1, body);
    return 0;
}
