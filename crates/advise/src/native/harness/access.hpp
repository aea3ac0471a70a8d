// What `access.h` needs in C++: the same accesses with their types kept, containers, and copies inside libraries.
//
// A site in a template also sees other types. It leaves alone what does not have the size that it expects.

#define ADVISE_METHOD inline __attribute__((always_inline))
#define ADVISE_AT_RUN_TIME (!__builtin_is_constant_evaluated())
#define ADVISE_ADDRESS(value) ::advise_::address_of(value)
#if __cplusplus >= 201402L
#define ADVISE_CONSTEXPR constexpr
#else
#define ADVISE_CONSTEXPR
#endif

namespace advise_ {

template <class T> struct Bare { typedef T type; };
template <class T> struct Bare<T&> { typedef T type; };
template <bool> struct Only {};
template <> struct Only<true> { typedef int type; };
template <class T> struct IsRecord { enum { value = 0 }; };
template <class T> struct IsRecord<T&> { enum { value = sizeof(T) == ADVISE_BYTES }; };
template <class T> T& some();
template <class V> constexpr ADVISE_METHOD typename Bare<V>::type* address_of(V&& value) { return __builtin_addressof(value); }

template <advise_size BYTES, class V>
constexpr ADVISE_METHOD V&& member(int mode, int site, advise_int offset, char* first, advise_int tile_bytes, advise_int bytes, V&& field) {
    return sizeof(V) == BYTES && ADVISE_AT_RUN_TIME
        ? (V&&)*(typename Bare<V>::type*)advise_place(mode, site, offset, first, tile_bytes, bytes, __builtin_addressof(field))
        : (V&&)field;
}

template <class V> ADVISE_METHOD const void* origin(V* pointer, int) { return pointer; }
template <class X> ADVISE_METHOD const void* origin(X&, long) { return 0; }

template <class X, class I, typename Only<IsRecord<decltype(some<X>()[some<I>()])>::value>::type = 0, class = decltype(some<I>() % 2)>
constexpr ADVISE_METHOD auto at(int mode, int site, X&& array, I index) -> decltype(array[index]) {
    return ADVISE_AT_RUN_TIME
        ? *(decltype(&array[index]))advise_indexed(mode, site, origin(array, 0), index, __builtin_addressof(array[index]))
        : array[index];
}
template <class X, class I> constexpr ADVISE_METHOD auto at(long, long, X&& other, I index) -> decltype(((X&&)other)[index]) {
    return ((X&&)other)[index];
}

template <class P> ADVISE_METHOD auto address(const P& pointer) -> decltype(&*pointer) { return __builtin_addressof(*pointer); }
template <class P> ADVISE_METHOD auto counted(int mode, int site, advise_int index, const P& pointer) -> decltype(&*pointer) {
    return (decltype(&*pointer))advise_indexed(mode, site, 0, index, address(pointer));
}

template <class T> ADVISE_METHOD T loaded(int mode, int site, const T& record) {
    union Copy { T record; ADVISE_METHOD Copy() {} ADVISE_METHOD ~Copy() {} } copy;
    return *(T*)advise_load(mode, site, &copy, __builtin_addressof(record));
}
template <class T> constexpr ADVISE_METHOD T load(int mode, int site, const T& record) {
    return ADVISE_AT_RUN_TIME ? loaded(mode, site, record) : record;
}

template <class T> struct Target {
    int mode, site;
    T& record;
    ADVISE_CONSTEXPR ADVISE_METHOD T& operator=(const T& copy) {
        if (!ADVISE_AT_RUN_TIME) return record = copy;
        advise_store(mode, site, __builtin_addressof(record), __builtin_addressof(copy));
        return record;
    }
};
template <class T> constexpr ADVISE_METHOD Target<T> into(int mode, int site, T& record) { return {mode, site, record}; }

// What a range-for counts through. With a `COPY_MODE`, it hands out copies.
template <int MODE, int SITE, int COPY_MODE, int COPY_SITE, class T> struct Range {
    T* origin;
    advise_int index, count;
    ADVISE_METHOD T& get(int (*)[1]) const { return *(T*)advise_indexed(MODE, SITE, origin, index, origin + index); }
    template <class U = T> ADVISE_METHOD U get(int (*)[2]) const { return loaded(COPY_MODE, COPY_SITE, get((int (*)[1])0)); }
    typedef int (*Kind)[COPY_MODE ? 2 : 1];
    ADVISE_METHOD auto operator*() const -> decltype(this->get(Kind())) { return get(Kind()); }
    ADVISE_METHOD Range begin() const { return *this; }
    ADVISE_METHOD Range end() const { return {origin, count, count}; }
    ADVISE_METHOD bool operator!=(const Range& other) const { return index != other.index; }
    ADVISE_METHOD Range& operator++() { return *this += 1; }
    // OpenMP needs the rest.
    ADVISE_METHOD Range& operator+=(advise_int steps) { index += steps; return *this; }
    ADVISE_METHOD Range operator+(advise_int steps) const { return {origin, index + steps, count}; }
    ADVISE_METHOD advise_int operator-(const Range& other) const { return index - other.index; }
    ADVISE_METHOD bool operator<(const Range& other) const { return index < other.index; }
};
template <int M, int S, int CM, int CS, class C, typename Only<IsRecord<decltype(*some<C>().data())>::value>::type = 0>
ADVISE_METHOD auto range(int, C& records) -> Range<M, S, CM, CS, typename Bare<decltype(*records.data())>::type> {
    return {records.data(), 0, (advise_int)records.size()};
}
template <int M, int S, int CM, int CS, class T, advise_size N, typename Only<sizeof(T) == ADVISE_BYTES>::type = 0>
ADVISE_METHOD Range<M, S, CM, CS, T> range(int, T (&records)[N]) { return {records, 0, N}; }
template <int, int, int, int, class C> constexpr ADVISE_METHOD C range(long, C&& others) { return (C&&)others; }

template <class C> auto capacity(C& records, int) -> decltype((advise_size)records.capacity()) { return records.capacity(); }
template <class C> advise_size capacity(C& records, long) { return records.size(); }

// While this lives, the records are back in the user's array, so that a container may reallocate it.
template <class C> struct Room {
    C& records;
    bool is_suspended;
    ADVISE_METHOD C& get() const { return records; }
    ADVISE_METHOD ~Room() { if (is_suspended) advise_resume(records.data(), records.size(), records.capacity()); }
};
template <class C> ADVISE_METHOD bool make_room(C& records, bool adds_one) {
    if (!advise_active || (const void*)records.data() != advise_base || (!advise_base && &records != advise_container)) return false;
    return (!adds_one || records.size() == records.capacity()) && (advise_suspend(), true);
}
template <class C> ADVISE_METHOD Room<C> room(bool adds_one, C& records) { return {records, make_room(records, adds_one)}; }

struct Timed {
    int entered;
    ~Timed() { advise_leave(&entered); }
};
#define ADVISE_CHECK(record) static_assert(sizeof record == ADVISE_BYTES, "`array` must hold records of `type`")
template <class C> auto enter(int stage, C&& records) -> decltype((int)records.size()) {
    ADVISE_CHECK(*records.data());
    return advise_enter(stage, &records, records.data(), records.size(), capacity(records, 0));
}
template <class T, advise_size N> int enter(int stage, T (&records)[N], advise_size length = N) {
    ADVISE_CHECK(*records);
    return advise_enter(stage, 0, records, length, N);
}
template <class C, class = decltype(some<C>().data())> int enter(int stage, C&& records, advise_size length) {
    ADVISE_CHECK(*records.data());
    return advise_enter(stage, &records, records.data(), length, capacity(records, 0));
}
template <class P, class = decltype(some<P>() = nullptr), class = decltype(&some<const P>()[0])>
int enter(int stage, const P& pointer, advise_size length = ADVISE_UNKNOWN) {
    ADVISE_CHECK(pointer[0]);
    return advise_enter(stage, 0, pointer == nullptr ? nullptr : &pointer[0], length, ADVISE_UNKNOWN);
}

// An empty last member of the record. Whoever constructs or copies a record, `std::sort` included, runs it after the
// other members, and it then does the same in the layout. The probe's `site` tells whether it is needed.
template <int MODE, int SITE> struct Follower {
    ADVISE_CONSTEXPR ADVISE_METHOD Follower() noexcept { if (ADVISE_AT_RUN_TIME) follow(this, this); }
    ADVISE_CONSTEXPR ADVISE_METHOD Follower(const Follower& from) noexcept { if (ADVISE_AT_RUN_TIME) follow(this, &from); }
    ADVISE_CONSTEXPR ADVISE_METHOD Follower& operator=(const Follower& from) noexcept {
        if (ADVISE_AT_RUN_TIME && this != &from) follow(this, &from);
        return *this;
    }
    constexpr bool operator==(const Follower&) const { return true; }

    static void follow(void* to, const void* from) {
        int to_moved = advise_moved(MODE, SITE, to), from_moved = to != from && advise_moved(MODE, SITE, from);
        if (to_moved || from_moved) advise_copy_columns(to, to_moved, from, from_moved);
        if (advise_guarding) advise_excuse(to), advise_excuse(from);
    }
};

// Added to a plain record that has a follower, so that an assignment does not copy the user's array as well.
#define ADVISE_ASSIGNMENT(Record) Record& operator=(const Record& from) noexcept { \
    if (sizeof *this == ADVISE_BYTES) advise_copy_anywhere(this, &from); else __builtin_memmove(this, &from, sizeof from); \
    return *this; }

}  // namespace advise_
