# llama-cpp-python forces llama.cpp's common library on, in CMake's cache, yet never loads it. It is more than half of
# the compile. A plain variable takes precedence over the cached one.
set(LLAMA_BUILD_COMMON OFF)

# GCC 12 takes the stores that configure AMX's tiles for dead ones and removes them, so the first batch segfaults.
add_compile_options("$<$<COMPILE_LANG_AND_ID:CXX,GNU>:-fno-tree-dse;-fno-dse>")
