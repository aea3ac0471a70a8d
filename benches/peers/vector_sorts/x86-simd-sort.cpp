// x86-simd-sort's key-value sort, on an array of keys and one of indices.
#include <x86simdsort-static-incl.h>

#include <cstddef>
#include <cstdint>

extern "C" void sort(const uint32_t* keys, size_t count, void* room) {
    uint32_t *copies = static_cast<uint32_t*>(room), *indices = copies + count;
    for (size_t index = 0; index < count; index++) {
        copies[index] = keys[index];
        indices[index] = static_cast<uint32_t>(index);
    }
    x86simdsortStatic::keyvalue_qsort(copies, indices, count);
}

extern "C" uint32_t index_at(size_t rank, size_t count, const void* room) {
    return static_cast<const uint32_t*>(room)[count + rank];
}
