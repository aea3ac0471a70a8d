#define main(...) stridelab_unused_main(__VA_ARGS__)
#include "@source@"
#undef main

#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#ifdef __cplusplus
#include <new>
#define STRIDELAB_EXPORT extern "C" __attribute__((visibility("default")))
#define STRIDELAB_IMPORT extern "C"
#else
#define STRIDELAB_EXPORT __attribute__((visibility("default")))
#define STRIDELAB_IMPORT extern
#endif
#define STRIDELAB_INLINE inline __attribute__((always_inline, flatten))

@type@

typedef union StridelabSlot {
    StridelabRecord record;
#ifdef __cplusplus
    StridelabSlot() {}
    ~StridelabSlot() {}
#endif
} StridelabSlot;

// What the user's code needs to reach other records. Below, `Access` starts the names of `_read`,
// `_write` and `_lanes` for one pass in one layout.
typedef struct StridelabContext {
    const void* store;
    const char* origin;
    StridelabRecord* p;
    size_t i, n;
} StridelabContext;

#define STRIDELAB_AT(j) ((StridelabRecord*)((uintptr_t)stridelab_context.origin + (size_t)(j) * sizeof(StridelabRecord)))
// A pointer to a base class or a member may point inside a record. One to the record itself divides exactly, and faster.
#define STRIDELAB_INDEX_OF(pointer) (((uintptr_t)(pointer) - (uintptr_t)stridelab_context.origin) / sizeof(StridelabRecord))
#define STRIDELAB_EXACT_INDEX_OF(pointer) \
    ((size_t)((const StridelabRecord*)(uintptr_t)(pointer) - (const StridelabRecord*)stridelab_context.origin))

#define STRIDELAB_READ(Access, j, slot) { \
    size_t stridelab_k = j; \
    Access##_read(stridelab_context, stridelab_k / Access##_lanes, stridelab_k % Access##_lanes, &slot.record); }
#define STRIDELAB_EACH(Access, ...) { \
    size_t stridelab_row, stridelab_lane; \
    for (stridelab_row = 0; stridelab_row < stridelab_context.n / Access##_lanes; stridelab_row++) \
        for (stridelab_lane = 0; stridelab_lane < Access##_lanes; stridelab_lane++) STRIDELAB_OTHER(Access, __VA_ARGS__) \
    for (stridelab_lane = 0; stridelab_lane < stridelab_context.n % Access##_lanes; stridelab_lane++) \
        STRIDELAB_OTHER(Access, __VA_ARGS__) }
#define STRIDELAB_OTHER(Access, ...) { \
    const size_t stridelab_j = stridelab_row * Access##_lanes + stridelab_lane; \
    StridelabSlot stridelab_other; \
    Access##_read(stridelab_context, stridelab_row, stridelab_lane, &stridelab_other.record); \
    __VA_ARGS__; }

#ifdef __cplusplus

// The user's code is a member function, so that these names hide any of its own.
#define STRIDELAB_BEGIN(Access) \
    struct Access##_code { \
        StridelabContext stridelab_context; \
        STRIDELAB_INLINE size_t stridelab_index(size_t j) const { return j; } \
        template <class T> STRIDELAB_INLINE size_t stridelab_index(T* j) const { \
            return __is_same(const T, const StridelabRecord) ? STRIDELAB_EXACT_INDEX_OF(j) : STRIDELAB_INDEX_OF(j); \
        } \
        STRIDELAB_INLINE StridelabRecord* at(size_t j) const { return STRIDELAB_AT(j); } \
        template <class J, class Record = StridelabRecord> STRIDELAB_INLINE Record get(J j) const { \
            StridelabSlot slot; \
            STRIDELAB_READ(Access, stridelab_index(j), slot) \
            return static_cast<const Record&>(slot.record); \
        } \
        template <class J> STRIDELAB_INLINE void set(J j, const StridelabRecord& record) const { \
            Access##_write(stridelab_context, stridelab_index(j), &record); \
        } \
        template <class F> STRIDELAB_INLINE void each(F visit) const { \
            STRIDELAB_EACH(Access, visit(static_cast<const StridelabRecord&>(stridelab_other.record), stridelab_j)) \
        } \
        STRIDELAB_INLINE void stridelab_run(StridelabRecord& p, const size_t i, const size_t n) const { {
#define STRIDELAB_END ; } } };
#define STRIDELAB_RUN(Access, context) Access##_code{context}.stridelab_run(*(context).p, (context).i, (context).n)

#else

// `get`, `set`, `at` and `each` are macros, which are defined only round the user's code.
#define STRIDELAB_INDEX(j) __extension__ _Generic(j, \
    StridelabRecord*: STRIDELAB_EXACT_INDEX_OF(j), \
    const StridelabRecord*: STRIDELAB_EXACT_INDEX_OF(j), \
    default: __builtin_classify_type(j) == 5 ? STRIDELAB_INDEX_OF(j) : (size_t)(j))
#define STRIDELAB_GET(Access, j) \
    __extension__({ StridelabSlot stridelab_slot; \
       STRIDELAB_READ(Access, STRIDELAB_INDEX(j), stridelab_slot) stridelab_slot.record; })
#define STRIDELAB_SET(Access, j, ...) \
    __extension__({ StridelabRecord stridelab_new = (__VA_ARGS__); \
       Access##_write(stridelab_context, STRIDELAB_INDEX(j), &stridelab_new); })
#define STRIDELAB_BEGIN(Access) \
    static STRIDELAB_INLINE void Access##_code( \
        StridelabContext stridelab_context, StridelabRecord* const p, const size_t i, const size_t n) { {
#define STRIDELAB_END ; } }
#define STRIDELAB_RUN(Access, context) Access##_code(context, (context).p, (context).i, (context).n)

#endif
