# llama-cpp-python forces llama.cpp's common library on, in CMake's cache, yet never loads it. It is more than half of
# the compile. A plain variable takes precedence over the cached one.
set(LLAMA_BUILD_COMMON OFF)
