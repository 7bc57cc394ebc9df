// The library that a Python worker loads. Python code cannot safely handle a fatal signal, since it
// needs the interpreter's lock and the heap.
#include <opdiff/worker_stack.h>

extern "C" [[gnu::visibility("default")]] void opdiff_print_stack_at_crash() {
  opdiff::worker::detail::print_stack_at_crash();
}
