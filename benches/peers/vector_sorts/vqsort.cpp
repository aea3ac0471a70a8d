// Highway's vqsort, on pairs of key and index.
#include <hwy/contrib/sort/vqsort.h>

#include <cstddef>
#include <cstdint>

extern "C" void sort(const uint32_t* keys, size_t count, void* room) {
    auto* pairs = static_cast<hwy::K32V32*>(room);
    for (size_t index = 0; index < count; index++) pairs[index] = {static_cast<uint32_t>(index), keys[index]};
    static const hwy::Sorter sorter;
    sorter(pairs, count, hwy::SortAscending());
}

extern "C" uint32_t index_at(size_t rank, size_t, const void* room) {
    return static_cast<const hwy::K32V32*>(room)[rank].value;
}
