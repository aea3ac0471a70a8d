// @Store@ keeps records in the layout `@layout@`: @about@.
// Written by `stridelab advise`, which timed this code. Include it after the record's type, in C or C++, and write it
// again when that type changes.
//
//     void* memory = aligned_alloc(64, @Store@_bytes(count));
//     @Store@ store = @Store@_in(memory, count);
//     @Store@_write(&store, i, &record, @Store@_all);     // for each record
//
// A loop copies a record out, runs your code on it and copies it back. Once your code is inlined, the compiler drops
// the columns that it does not use.
//
//     // C++
//     @Store@_for_each(store, [&](@Store@_Record& p, size_t i, const @Store@& all) @Store@_FLATTEN { update(p); });
//
//     // C, at file scope; then call update_all(&store, context)
//     @Store@_INLINE void update(@Store@_Record* p, size_t i, const @Store@* all, void* context) { ... }
//     @Store@_DEFINE_LOOP(update_all, update, @Store@_all)
//
// Inside a loop, reach other records through `all` and record i through `p`. Never follow a pointer to a record:
// @Store@_at and @Store@_index convert between such pointers and indices.

#ifndef @Store@_H
#define @Store@_H

#include <assert.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#ifdef __GNUC__
#define @Store@_FLATTEN __attribute__((always_inline, flatten))
#define @Store@_INLINE static inline @Store@_FLATTEN
#define @Store@_NOINLINE __attribute__((noinline, flatten))
// Without this, gcc 12 can take an optimised loop over tiles for one that has no effect, and drop the call.
#define @Store@_HAS_EFFECTS __asm__ volatile("" ::: "memory")
#else
#define @Store@_FLATTEN
#define @Store@_INLINE static __forceinline
#define @Store@_NOINLINE __declspec(noinline)
#define @Store@_HAS_EFFECTS
#endif

typedef @type@ @Store@_Record;
typedef char @Store@_was_written_for_a_record_of_another_size[sizeof(@Store@_Record) == @record_bytes@ ? 1 : -1];

// Lists of columns: `r` is loaded, `w` is loaded and stored, and `-` is left alone. The first is right for any loop.
// The others are those of the timed passes, as in @Store@_for_each<list>(...), and are right only for that code. To show
// a wrong list, a build without optimisation fills the other columns with garbage, and asserts that none was changed.
@column_lists@
@elements@typedef struct @Store@ {
    size_t count;
    // The address that a pointer to record 0 has.
    const char* origin;
@members@} @Store@;

// Each array starts at another offset in its page, so that they do not compete for the same cache sets.
static inline size_t @Store@_place(size_t* end, size_t array, size_t bytes) {
    size_t start = (*end + @page@ - 1) / @page@ * @page@ + array * @stagger@ % @page@;
    *end = (start + bytes + 63) / 64 * 64;
    return start;
}

static inline size_t @Store@_bytes(size_t count) {
    size_t end = 0, rows = (count + @lanes@ - 1) / @lanes@;
@sizes@    return end;
}

// `memory` is aligned to 64 bytes, and stays yours to free.
static inline @Store@ @Store@_in(void* memory, size_t count) {
    size_t end = 0, rows = (count + @lanes@ - 1) / @lanes@;
    @Store@ store;
    store.count = count;
    store.origin = (const char*)memory;
@places@    return store;
}

@Store@_INLINE @Store@_Record* @Store@_at(const @Store@* store, size_t i) {
    return (@Store@_Record*)((uintptr_t)store->origin + i * sizeof(@Store@_Record));
}

@Store@_INLINE size_t @Store@_index(const @Store@* store, const @Store@_Record* record) {
    return (size_t)(record - (const @Store@_Record*)(const void*)store->origin);
}

// A float is stored as one, which tells the compiler that it is no element of an array of integers.
#define @Store@_LOAD_FLOAT(type, offset, place) *(type*)(void*)(bytes + offset) = place
#define @Store@_LOAD(type, offset, place) { type value = place; memcpy(bytes + offset, &value, sizeof value); }
#define @Store@_STORE(type, offset, place) { type value; memcpy(&value, bytes + offset, sizeof value); place = value; }

@Store@_INLINE void @Store@_read_at(const @Store@* store, size_t row, size_t lane, @Store@_Record* record, const char* columns) {
    char* bytes = (char*)(void*)record;
    (void)lane;
@loads@}

@Store@_INLINE void @Store@_write_at(const @Store@* store, size_t row, size_t lane, const @Store@_Record* record, const char* columns) {
    const char* bytes = (const char*)(const void*)record;
    (void)lane;
@stores@}

@Store@_INLINE void @Store@_read(const @Store@* store, size_t i, @Store@_Record* record) {
    @Store@_read_at(store, i / @lanes@, i % @lanes@, record, @Store@_all);
}

@Store@_INLINE void @Store@_write(const @Store@* store, size_t i, const @Store@_Record* record, const char* columns) {
    @Store@_write_at(store, i / @lanes@, i % @lanes@, record, columns);
}

// Room for a record, with no constructor or destructor run on it.
typedef union @Store@_Slot {
    @Store@_Record record;
#ifdef __cplusplus
    @Store@_Slot() {}
    ~@Store@_Slot() {}
#endif
} @Store@_Slot;

#if defined(__OPTIMIZE__) || defined(NDEBUG)
#define @Store@_WITH_COPY(call, columns) @Store@_read_at(&store, row, lane, p, columns); call;
#else
static inline void @Store@_check(const char* before, const char* after, const char* columns) {
    static const unsigned short extents[][2] = {@extents@};
    for (size_t k = 0; columns[k]; k++)
        assert(columns[k] == 'w' || memcmp(before + extents[k][0], after + extents[k][0], extents[k][1]) == 0);
}
#define @Store@_WITH_COPY(call, columns) \
    char before[sizeof *p]; \
    memset((void*)p, 0xa5, sizeof *p); \
    @Store@_read_at(&store, row, lane, p, columns); \
    memcpy(before, (const void*)p, sizeof *p); \
    call; \
    @Store@_check(before, (const char*)(const void*)p, columns);
#endif

// Runs a statement for each record, tile by tile. In a loop over all pairs, this with @Store@_read_at is faster than
// counting indices.
#define @Store@_EACH(count, row, lane, ...) { \
    size_t row, lane; \
    for (row = 0; row < (count) / @lanes@; row++) \
        for (lane = 0; lane < @lanes@; lane++) { __VA_ARGS__ } \
    for (lane = 0; lane < (count) % @lanes@; lane++) { __VA_ARGS__ } }

#define @Store@_VISIT(call, columns) { \
    size_t i = row * @lanes@ + lane; \
@visit@ }

// Compilers trust `restrict` on a parameter, but not on a member.
#define @Store@_PARAMETERS size_t count, const char* origin@parameters@
#define @Store@_ARGUMENTS(store) (store).count, (store).origin@arguments@
#define @Store@_SWEEP(call, columns) \
    const @Store@ store = {count, origin@parameter_names@}; \
    @Store@_EACH(count, row, lane, @Store@_VISIT(call, columns)) \
    @Store@_HAS_EFFECTS;

#define @Store@_DEFINE_LOOP(name, function, columns) \
    static @Store@_NOINLINE void name##_sweep(@Store@_PARAMETERS, void* context) { \
        @Store@_SWEEP(function(p, i, &store, context), columns) \
    } \
    static inline void name(const @Store@* store, void* context) { name##_sweep(@Store@_ARGUMENTS(*store), context); }

#ifdef __cplusplus
template <const char* columns, class Function>
static @Store@_NOINLINE void @Store@_sweep(@Store@_PARAMETERS, Function function) {
    @Store@_SWEEP(function(*p, i, store), columns)
}

template <const char* columns = @Store@_all, class Function>
static inline void @Store@_for_each(const @Store@& store, Function function) {
    @Store@_sweep<columns>(@Store@_ARGUMENTS(store), function);
}
#endif

#endif
