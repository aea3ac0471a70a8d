//
// Include this after the struct's definition, in C++17 or later. `store[i]` and `*iterator` give a `Ref`: a struct of
// references with the record's field names. So `store[i].x += 1` works, and so does `for (auto&& record : store)`.
// A `Ref` converts to a whole record, and can be assigned one. It cannot be copied and has no address, so that code
// which meant a record by either does not compile. But `auto record = store[i]` does, and is a reference: write the type.
#pragma once

#include <cstddef>
#include <iterator>
#include <memory>
#include <new>
#include <type_traits>
#include <utility>
#include <vector>

// A bit-field has no address, so its reference is to the bytes that it shares.
#define STRIDELAB_BIT_FIELD(Cell, name) \
    struct Bits_##name { \
        using Value = decltype(Record::name); \
        Field<Cell>& cell; \
        Pinned pinned_ = {}; \
        operator Value() const { return cell.name; } \
        Value operator=(Value value) const { return cell.name = value; } \
        Value operator=(const Bits_##name& other) const { return *this = Value(other); } \
        Value operator+=(long long step) const { return *this = Value(cell.name + step); } \
        Value operator-=(long long step) const { return *this += -step; } \
        Value operator++() const { return *this += 1; } \
        Value operator++(int) const { Value was = *this; return ++*this, was; } \
    } name;

class @NAME@ {
  public:
    using Record = @RECORD@;

  private:
    struct Pinned { Pinned() {} Pinned(const Pinned&) = delete; };
    // A value that is about to be filled in. No constructor runs, so none is needed and none has a side effect, unless
    // one must set a pointer to virtual functions.
    template <class T> union Blank {
        unsigned char bytes[sizeof(T)];
        T value;
        Blank() : bytes{} { if constexpr (std::is_polymorphic_v<T>) new (bytes) T(); }
        ~Blank() { value.~T(); }
    };
    // For a member of a blank record that owns memory.
    template <class T> static void construct(T& member) {
        struct Whole { T member; };
        if constexpr (!std::is_polymorphic_v<Record>) new (static_cast<void*>(&member)) Whole();
    }
    template <class T> struct Zeroed : T { Zeroed() : T(Blank<T>().value) {} };
    template <class T> using Stored = std::conditional_t<std::is_default_constructible_v<T>, T, Zeroed<T>>;
@TYPES@

    // The scalars of a short array, which lie apart.
    template <class T, std::size_t N> struct Scattered {
        T* parts[N];
        T& operator[](std::size_t k) const { return *parts[k]; }
    };
    template <class T> static void assign(T& to, const T& from) { to = from; }
    template <class T, std::size_t N> static void assign(T (&to)[N], const T (&from)[N]) {
        for (std::size_t k = 0; k < N; k++) assign(to[k], from[k]);
    }

  public:
    template <bool IsConst> struct BasicRef {
        template <class T> using Field = std::conditional_t<IsConst, const T, T>;
@MEMBERS@
        Pinned pinned_ = {};

        void operator&() const = delete;
        operator Record() const {
            Blank<Record> blank;
            Record& whole = blank.value;
@LOADS@
            return std::move(whole);
        }
        const BasicRef& operator=(const Record& whole) const {
@STORES@
            return *this;
        }
        const BasicRef& operator=(const BasicRef& other) const { return *this = Record(other); }
        friend void swap(const BasicRef& a, const BasicRef& b) { Record kept = a; a = b, b = kept; }
    };
    using Ref = BasicRef<false>;
    using ConstRef = BasicRef<true>;

    template <class Store> struct BasicIterator {
        using iterator_category = std::random_access_iterator_tag;
        using value_type = Record;
        using difference_type = std::ptrdiff_t;
        using reference = BasicRef<std::is_const_v<Store>>;
        struct pointer {
            reference held;
            const reference* operator->() const { return std::addressof(held); }
        };
        Store* store;
        difference_type index;

        reference operator*() const { return (*store)[index]; }
        pointer operator->() const { return {**this}; }
        reference operator[](difference_type steps) const { return (*store)[index + steps]; }
        BasicIterator& operator+=(difference_type steps) { return index += steps, *this; }
        BasicIterator& operator-=(difference_type steps) { return *this += -steps; }
        BasicIterator& operator++() { return *this += 1; }
        BasicIterator& operator--() { return *this -= 1; }
        BasicIterator operator++(int) { return {store, index++}; }
        BasicIterator operator--(int) { return {store, index--}; }
        BasicIterator operator+(difference_type steps) const { return {store, index + steps}; }
        BasicIterator operator-(difference_type steps) const { return {store, index - steps}; }
        friend BasicIterator operator+(difference_type steps, BasicIterator it) { return it + steps; }
        difference_type operator-(BasicIterator other) const { return index - other.index; }
        bool operator==(BasicIterator other) const { return index == other.index; }
        bool operator!=(BasicIterator other) const { return index != other.index; }
        bool operator<(BasicIterator other) const { return index < other.index; }
        bool operator>(BasicIterator other) const { return index > other.index; }
        bool operator<=(BasicIterator other) const { return index <= other.index; }
        bool operator>=(BasicIterator other) const { return index >= other.index; }
    };
    using value_type = Record;
    using iterator = BasicIterator<@NAME@>;
    using const_iterator = BasicIterator<const @NAME@>;

    @NAME@() = default;
    template <class Made = Record> explicit @NAME@(std::size_t count) { resize<Made>(count); }
    @NAME@(std::size_t count, const Record& record) { resize(count, record); }

    std::size_t size() const { return size_; }
    bool empty() const { return size_ == 0; }
    Ref operator[](std::size_t i) { return at<Ref>(*this, i); }
    ConstRef operator[](std::size_t i) const { return at<ConstRef>(*this, i); }
    Ref front() { return (*this)[0]; }
    Ref back() { return (*this)[size_ - 1]; }
    iterator begin() { return {this, 0}; }
    iterator end() { return {this, std::ptrdiff_t(size_)}; }
    const_iterator begin() const { return {this, 0}; }
    const_iterator end() const { return {this, std::ptrdiff_t(size_)}; }

    void reserve(std::size_t count) { each_array([&](auto& array) { array.reserve(tiles(count)); }); }
    void push_back(const Record& record) { set_size(size_ + 1), back() = record; }
    template <class... Arguments> Ref emplace_back(Arguments&&... arguments) {
        return push_back(Record(std::forward<Arguments>(arguments)...)), back();
    }
    // A template, so that only its callers need a default constructor.
    template <class Made = Record> void resize(std::size_t count) {
        while (size_ < count) push_back(Made());
        set_size(count);
    }
    void resize(std::size_t count, const Record& record) {
        while (size_ < count) push_back(record);
        set_size(count);
    }
    void pop_back() { set_size(size_ - 1); }
    void clear() { set_size(0); }
    // Keeps the order.
    iterator erase(iterator first, iterator last) {
        iterator to = first;
        for (iterator from = last; from != end();) *to++ = *from++;
        return set_size(to.index), first;
    }
    iterator erase(iterator place) { return erase(place, place + 1); }
    // Moves the last record into the gap.
    void swap_remove(std::size_t i) { (*this)[i] = back(), pop_back(); }

  private:
    template <class Reference, class Store> static Reference at(Store& self, std::size_t i) {
        return {@PLACES@};
    }
    template <class Visit> void each_array(Visit visit) {@EACH_ARRAY@ }
    static std::size_t tiles(std::size_t count) { return (count + @TILE@ - 1) / @TILE@; }
    void set_size(std::size_t count) {
        each_array([&](auto& array) { array.resize(tiles(count)); });
        size_ = count;
    }

@ARRAYS@
    std::size_t size_ = 0;
};

#undef STRIDELAB_BIT_FIELD
