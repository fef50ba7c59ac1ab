/*
 * Surmise for C++17: thin wrappers over surmise.h, with no exceptions, heap, RTTI or standard
 * library. SPDX-License-Identifier: MIT OR Apache-2.0
 *
 * - `Network<PUMP_MEMORY_WORDS> net;` owns its memory. `Network<> net(words, bytes);` borrows yours.
 * - Call `init` first. Until it succeeds, every other call gives SURMISE_NULL_POINTER.
 * - Objects cannot be copied or moved. `handle()` gives the C handle.
 * - Each method is the C function of the same name, where its contract is written.
 * - A `Span` stands for a pointer and a count: pass an array, or `{pointer, count}`.
 * - Callbacks are any callables, held by reference: they must outlive the object that calls them.
 */
#ifndef SURMISE_HPP
#define SURMISE_HPP

#include "surmise.h"

namespace surmise {

/** SURMISE_OK, SURMISE_PENDING or an error. True only for the first. */
class [[nodiscard]] Status {
public:
    constexpr Status(surmise_status code = SURMISE_OK) : code_(code) {}
    constexpr explicit operator bool() const { return code_ == SURMISE_OK; }
    constexpr bool pending() const { return code_ == SURMISE_PENDING; }
    constexpr surmise_status code() const { return code_; }
    const char *name() const { return surmise_status_name(code_); }

private:
    surmise_status code_;
};

/** A status, and if it is OK, a value. */
template <class T> class [[nodiscard]] Result : public Status {
public:
    constexpr Result(Status status, const T &value) : Status(status), value_(value) {}
    /** After an error, this is zeroed. */
    constexpr const T &operator*() const { return value_; }
    constexpr const T *operator->() const { return &value_; }
    constexpr T value_or(const T &otherwise) const { return *this ? value_ : otherwise; }

private:
    T value_;
};

/** Items that the caller owns: an array, `{pointer, count}`, or `{}` for none. */
template <class T> class Span {
public:
    constexpr Span() = default;
    template <size_t N> constexpr Span(T (&items)[N]) : data_(items), size_(N) {}
    /* A template, so that the list `{0, 1}` is not taken for a null pointer and a count. */
    template <class Item> constexpr Span(Item *data, size_t size) : data_(data), size_(size) {}
    constexpr T *data() const { return data_; }
    constexpr size_t size() const { return size_; }
    constexpr size_t bytes() const { return size_ * sizeof(T); }

private:
    T *data_ = nullptr;
    size_t size_ = 0;
};

using Bounded = surmise_bounded;
using Choice = surmise_choice;
using Decision = surmise_decision;
using DecisionQ16 = surmise_decision_q16;
using Outcome = surmise_outcome;

namespace detail {

template <class A, class B> inline constexpr bool is_same = false;
template <class A> inline constexpr bool is_same<A, A> = true;

/** Calls a C function whose last parameter is its output. */
template <class T, class Function, class... Arguments>
Result<T> get(Function function, Arguments... arguments)
{
    T value{};
    if constexpr (is_same<T, Decision> || is_same<T, DecisionQ16> || is_same<T, Choice> ||
                  is_same<T, Bounded> || is_same<T, surmise_gibbs_convergence>) {
        value.size = sizeof value;
    }
    Status status = function(arguments..., &value);
    return {status, value};
}

/** Calls a callback that returns a status, or nothing. */
template <class Callback, class... Arguments>
surmise_status call(const void *callback, Arguments &&...arguments)
{
    Callback &callable = *static_cast<Callback *>(const_cast<void *>(callback));
    if constexpr (is_same<decltype(callable(arguments...)), void>) {
        callable(arguments...);
        return SURMISE_OK;
    } else {
        static_assert(!is_same<decltype(callable(arguments...)), bool>, "true is not a status");
        return Status(callable(arguments...)).code();
    }
}

template <size_t Words> class Memory {
protected:
    surmise_word *words() { return words_; }
    size_t bytes() const { return sizeof words_; }

private:
    surmise_word words_[Words];
};

template <> class Memory<0> {
public:
    Memory(surmise_word *words, size_t bytes) : words_(words), bytes_(bytes) {}

protected:
    surmise_word *words() { return words_; }
    size_t bytes() const { return bytes_; }

private:
    surmise_word *words_;
    size_t bytes_;
};

template <class Handle, size_t Words> class Object : public Memory<Words> {
public:
    using Memory<Words>::Memory;
    Object() = default;
    Object(const Object &) = delete;
    Object &operator=(const Object &) = delete;

    Handle *handle() { return handle_; }
    const Handle *handle() const { return handle_; }

protected:
    template <class Init, class... Arguments> Status make(Init init, Arguments... arguments)
    {
        return init(arguments..., this->words(), this->bytes(), &handle_);
    }

    Handle *handle_ = nullptr;
};

} // namespace detail

/** A compiled model: `Image(pump_image)`, or a pointer and a size. */
class Image {
public:
    constexpr Image(const void *data, size_t bytes) : data_(data), bytes_(bytes) {}
    template <size_t N> constexpr Image(const uint32_t (&words)[N]) : Image(words, sizeof words) {}
    constexpr const void *data() const { return data_; }
    constexpr size_t bytes() const { return bytes_; }
    /** The same image, to be opened without checking its CRC again. */
    constexpr Image already_checked() const { return {data_, SURMISE_ALREADY_CHECKED(bytes_)}; }

    Result<size_t> memory_bytes() const
    {
        return detail::get<size_t>(surmise_image_memory_bytes, data_, bytes_);
    }
    Result<uint32_t> interface_id() const
    {
        return detail::get<uint32_t>(surmise_image_interface_id, data_, bytes_);
    }

    /** `list` is one of the SURMISE_NAMES_ lists. */
    Result<uint32_t> count(uint32_t list) const
    {
        return detail::get<uint32_t>(surmise_names_count, data_, bytes_, list);
    }
    Result<uint32_t> find(uint32_t list, const char *name) const
    {
        return detail::get<uint32_t>(surmise_names_find, data_, bytes_, list, name);
    }
    Result<const char *> name(uint32_t list, uint32_t index) const
    {
        return detail::get<const char *>(surmise_names_get, data_, bytes_, list, index);
    }

    /** The state of a variable's raw value. */
    Result<uint32_t> state(uint32_t variable, float value) const
    {
        return detail::get<uint32_t>(surmise_reading_state, data_, bytes_, variable, value);
    }
    Result<const char *> unit(uint32_t variable) const
    {
        return detail::get<const char *>(surmise_reading_unit, data_, bytes_, variable);
    }
    /** The state of each of a network's variables, derived ones too, from their raw values. */
    template <size_t N>
    Status states(const float (&values)[N], uint32_t (&out)[N], uint32_t *is_far = nullptr) const
    {
        return surmise_reading_states(data_, bytes_, values, out, is_far, N);
    }
    /** 1 if a raw value is far outside all that the model was learned from. */
    Result<uint32_t> is_far(uint32_t variable, float value) const
    {
        return detail::get<uint32_t>(surmise_reading_is_far, data_, bytes_, variable, value);
    }

private:
    const void *data_;
    size_t bytes_;
};

/** An image in RAM, or the room for one. */
class WritableImage : public Image {
public:
    constexpr WritableImage(void *data, size_t bytes) : Image(data, bytes) {}
    template <size_t N> constexpr WritableImage(uint32_t (&words)[N]) : Image(words) {}
    uint32_t *data() const { return static_cast<uint32_t *>(const_cast<void *>(Image::data())); }
};

namespace detail {

/** Calls a builder's `finish`. The image lives in the builder's memory. */
template <class Finish, class Builder> Result<WritableImage> finish(Finish function, Builder *builder)
{
    const void *data = nullptr;
    size_t bytes = 0;
    Status status = function(builder, &data, &bytes);
    return {status, {const_cast<void *>(data), bytes}};
}

} // namespace detail

/** The generator that a callback is lent. */
class Random {
public:
    explicit Random(surmise_random *handle) : handle_(handle) {}
    uint32_t bits() { return surmise_random_bits(handle_); }
    float uniform() { return surmise_random_uniform(handle_); }
    uint32_t below(uint32_t count) { return surmise_random_below(handle_, count); }

private:
    surmise_random *handle_;
};

/* Each class of the form `Name<Words>` begins with this. */
#define SURMISE_HPP_OBJECT(kind)                   \
    using Base = detail::Object<kind, Words>;      \
    using Base::handle_;                           \
                                                   \
public:                                            \
    using Base::Base

/** A generator of your own. */
template <size_t Words = 0> class Generator : public detail::Object<surmise_random, Words> {
    SURMISE_HPP_OBJECT(surmise_random);

    Status init(uint64_t seed) { return this->make(surmise_random_init, seed); }
    uint32_t bits() { return surmise_random_bits(handle_); }
    float uniform() { return surmise_random_uniform(handle_); }
    uint32_t below(uint32_t count) { return surmise_random_below(handle_, count); }
};

/** A check of an image's CRC, a budget at a time. */
template <size_t Words = 0> class ImageCheck : public detail::Object<surmise_image_check, Words> {
    SURMISE_HPP_OBJECT(surmise_image_check);

    Status init(Image image)
    {
        return this->make(surmise_image_check_init, image.data(), image.bytes());
    }
    Status run(uint32_t budget = SURMISE_UNLIMITED) { return surmise_image_check_run(handle_, budget); }
};

/** Two slots that snapshots are saved to in turn. */
template <size_t Words = 0> class Store : public detail::Object<surmise_store, Words> {
    SURMISE_HPP_OBJECT(surmise_store);

    /** Both callbacks take (slot, offset, bytes, count), and return a status or nothing. */
    template <class Read, class Write>
    Status init(uint32_t slot_bytes, Read &read, Write &write, uint32_t tag = 0,
                uint32_t chunk_bytes = 64)
    {
        surmise_medium medium = SURMISE_MEDIUM_INIT;
        medium.tag = tag;
        medium.slot_bytes = slot_bytes;
        medium.chunk_bytes = chunk_bytes;
        medium.user = this;
        medium.read = [](void *self, uint32_t slot, size_t offset, void *bytes, size_t count) {
            return detail::call<Read>(static_cast<Store *>(self)->read_, slot, offset, bytes, count);
        };
        medium.write = [](void *self, uint32_t slot, size_t offset, const void *bytes, size_t count) {
            return detail::call<Write>(static_cast<Store *>(self)->write_, slot, offset, bytes, count);
        };
        /* An earlier handle would call these as the wrong types. */
        handle_ = nullptr;
        read_ = &read;
        write_ = &write;
        return this->make(surmise_store_init, &medium);
    }

private:
    const void *read_ = nullptr, *write_ = nullptr;
};

/* An object that has snapshots. */
#define SURMISE_HPP_SAVED(kind)                                                              \
    template <size_t N> Status save(Store<N> &to) const                                      \
    {                                                                                        \
        return kind##_save(handle_, to.handle());                                            \
    }                                                                                        \
    template <size_t N> Status load(Store<N> &from)                                          \
    {                                                                                        \
        return kind##_load(handle_, from.handle());                                          \
    }

/** surmise_fixed, under a name that `std::fixed` does not have. */
inline float fixed_point(int32_t value, uint32_t fraction_bits)
{
    return surmise_fixed(value, fraction_bits);
}

/** Turns several readings into one state index. */
template <size_t Words = 0> class Grid : public detail::Object<surmise_grid, Words> {
    SURMISE_HPP_OBJECT(surmise_grid);

    /** It goes on reading both arrays. */
    Status init(Span<const uint32_t> counts, Span<const float> points)
    {
        return this->make(surmise_grid_init, counts.data(), counts.size(), points.data(),
                          points.size());
    }
    Result<uint32_t> states() const { return detail::get<uint32_t>(surmise_grid_states, handle_); }
    Result<uint32_t> state(Span<const float> values) const
    {
        return detail::get<uint32_t>(surmise_grid_state, handle_, values.data(), values.size());
    }
};

/* An object that is made from an image, and takes readings of states. */
#define SURMISE_HPP_OBSERVER(kind, Options)                                                  \
    SURMISE_HPP_OBJECT(kind);                                                                \
    Status init(Image image, const Options *options = nullptr)                               \
    {                                                                                        \
        return this->make(kind##_init, image.data(), image.bytes(), options);                \
    }                                                                                        \
    Status observe(uint32_t variable, uint32_t state)                                        \
    {                                                                                        \
        return kind##_observe(handle_, variable, state);                                     \
    }                                                                                        \
    Status forget(uint32_t variable) { return kind##_forget(handle_, variable); }

/* The verbs that every network engine has. */
#define SURMISE_HPP_READINGS(kind, Options)                                                  \
    SURMISE_HPP_OBSERVER(kind, Options)                                                      \
    Status observe_value(uint32_t variable, float value)                                     \
    {                                                                                        \
        return kind##_observe_value(handle_, variable, value);                               \
    }                                                                                        \
    Status forget_all() { return kind##_forget_all(handle_); }                               \
    Status marginal(uint32_t variable, float *out, size_t count) const                       \
    {                                                                                        \
        return kind##_marginal(handle_, variable, out, count);                               \
    }                                                                                        \
    Status marginal(uint32_t variable, Span<float> out) const                                \
    {                                                                                        \
        return marginal(variable, out.data(), out.size());                                   \
    }

/* The answers that need no float. */
#define SURMISE_HPP_Q16(kind)                                                                \
    Status marginal_q16(uint32_t variable, uint32_t *out, size_t count) const                \
    {                                                                                        \
        return kind##_marginal_q16(handle_, variable, out, count);                           \
    }                                                                                        \
    Status marginal_q16(uint32_t variable, Span<uint32_t> out) const                         \
    {                                                                                        \
        return marginal_q16(variable, out.data(), out.size());                               \
    }                                                                                        \
    Result<int32_t> log_evidence_q16() const                                                 \
    {                                                                                        \
        return detail::get<int32_t>(kind##_log_evidence_q16, handle_);                       \
    }

#define SURMISE_HPP_NETWORK(kind)                                                            \
    SURMISE_HPP_READINGS(kind, surmise_bn_options)                                           \
    SURMISE_HPP_Q16(kind)                                                                    \
    Status init_integer(Image image, const surmise_bn_options *options = nullptr)            \
    {                                                                                        \
        return this->make(kind##_init_integer, image.data(), image.bytes(), options);        \
    }                                                                                        \
    Status enable_likelihoods(Span<surmise_word> memory)                                     \
    {                                                                                        \
        return kind##_enable_likelihoods(handle_, memory.data(), memory.bytes());            \
    }                                                                                        \
    Status observe_likelihood(uint32_t variable, Span<const float> likelihood)               \
    {                                                                                        \
        return observe_likelihood(variable, likelihood.data(), likelihood.size());           \
    }                                                                                        \
    Status observe_likelihood(uint32_t variable, const float *likelihood, size_t count)      \
    {                                                                                        \
        return kind##_observe_likelihood(handle_, variable, likelihood, count);              \
    }                                                                                        \
    Status run(uint32_t budget = SURMISE_UNLIMITED) { return kind##_run(handle_, budget); }  \
    Status abandon() { return kind##_abandon(handle_); }                                     \
    Result<float> log_evidence() const { return detail::get<float>(kind##_log_evidence, handle_); }

/** Exact inference in any Bayesian network. */
template <size_t Words = 0> class Network : public detail::Object<surmise_bn, Words> {
    SURMISE_HPP_NETWORK(surmise_bn)
    Status focus(Span<const uint32_t> variables)
    {
        return surmise_bn_focus(handle_, variables.data(), variables.size());
    }
    Result<uint32_t> variable_count() const
    {
        return detail::get<uint32_t>(surmise_bn_variable_count, handle_);
    }
    Result<uint32_t> state_count(uint32_t variable) const
    {
        return detail::get<uint32_t>(surmise_bn_state_count, handle_, variable);
    }
};

/** The most probable explanation of a `Network`'s readings. */
template <size_t Words = 0> class Mpe : public detail::Object<surmise_mpe, Words> {
    SURMISE_HPP_OBJECT(surmise_mpe);

    template <size_t N> Status init(const Network<N> &net)
    {
        return this->make(surmise_mpe_init, net.handle());
    }
    Status run(uint32_t budget = SURMISE_UNLIMITED) { return surmise_mpe_run(handle_, budget); }
    Result<uint32_t> state(uint32_t variable) const
    {
        return detail::get<uint32_t>(surmise_mpe_state, handle_, variable);
    }
    Result<float> log_probability() const
    {
        return detail::get<float>(surmise_mpe_log_probability, handle_);
    }
};

/** The joint posterior of a few of a `Network`'s variables. */
template <size_t Words = 0> class Joint : public detail::Object<surmise_joint, Words> {
    SURMISE_HPP_OBJECT(surmise_joint);

    template <size_t N> Status init(const Network<N> &net, Span<const uint32_t> variables)
    {
        return this->make(surmise_joint_init, net.handle(), variables.data(), variables.size());
    }
    Status run(uint32_t budget = SURMISE_UNLIMITED) { return surmise_joint_run(handle_, budget); }
    Status table(Span<float> out) const { return surmise_joint_table(handle_, out.data(), out.size()); }
};

/** How much each of a `Network`'s unread sensors would tell about a target. */
template <size_t Words = 0> class Sensors : public detail::Object<surmise_sensors, Words> {
    SURMISE_HPP_OBJECT(surmise_sensors);

    template <size_t N> Status init(const Network<N> &net, uint32_t target)
    {
        return this->make(surmise_sensors_init, net.handle(), target);
    }
    Status run(uint32_t budget = SURMISE_UNLIMITED) { return surmise_sensors_run(handle_, budget); }
    Result<float> value(uint32_t sensor) const
    {
        return detail::get<float>(surmise_sensors_value, handle_, sensor);
    }
    Result<uint32_t> best() const { return detail::get<uint32_t>(surmise_sensors_best, handle_); }
};

/** Exact inference in a network with no loops. */
template <size_t Words = 0> class Polytree : public detail::Object<surmise_polytree, Words> {
    SURMISE_HPP_NETWORK(surmise_polytree)
};

/** Sampled inference in a network that is too dense for those. */
template <size_t Words = 0> class Gibbs : public detail::Object<surmise_gibbs, Words> {
    SURMISE_HPP_READINGS(surmise_gibbs, surmise_gibbs_options)
    Status run(uint32_t budget = SURMISE_UNLIMITED) { return surmise_gibbs_run(handle_, budget); }
    Status abandon() { return surmise_gibbs_abandon(handle_); }
    Status standard_errors(uint32_t variable, Span<float> out) const
    {
        return surmise_gibbs_standard_errors(handle_, variable, out.data(), out.size());
    }
    Result<surmise_gibbs_convergence> check() const
    {
        return detail::get<surmise_gibbs_convergence>(surmise_gibbs_check, handle_);
    }
};

/** A network under construction. Each `add` gives the new variable's index. */
template <size_t Words = 0>
class NetworkBuilder : public detail::Object<surmise_network_builder, Words> {
    SURMISE_HPP_OBJECT(surmise_network_builder);

    Status init(uint32_t variables, uint32_t arcs, uint32_t parameters)
    {
        return this->make(surmise_network_builder_init, variables, arcs, parameters);
    }
    Result<uint32_t> add(uint32_t states, Span<const uint32_t> parents, Span<const float> table)
    {
        return detail::get<uint32_t>(surmise_network_builder_add, handle_, states, parents.data(),
                                     parents.size(), table.data(), table.size());
    }
    Result<uint32_t> add_noisy_or(Span<const uint32_t> parents, Span<const float> links, float leak)
    {
        if (links.size() != parents.size()) return {SURMISE_BAD_ARGUMENT, 0};
        return detail::get<uint32_t>(surmise_network_builder_add_noisy_or, handle_, parents.data(),
                                     links.data(), parents.size(), leak);
    }
    Result<uint32_t> add_noisy_max(uint32_t states, Span<const uint32_t> parents,
                                   Span<const float> rows)
    {
        return detail::get<uint32_t>(surmise_network_builder_add_noisy_max, handle_, states,
                                     parents.data(), parents.size(), rows.data(), rows.size());
    }
    Result<uint32_t> add_sigmoid(Span<const uint32_t> parents, Span<const float> weights)
    {
        return detail::get<uint32_t>(surmise_network_builder_add_sigmoid, handle_, parents.data(),
                                     parents.size(), weights.data(), weights.size());
    }
    Result<WritableImage> finish() { return detail::finish(surmise_network_builder_finish, handle_); }
};

/** Questions about independence in a network's graph. */
template <size_t Words = 0> class Separation : public detail::Object<surmise_separation, Words> {
    SURMISE_HPP_OBJECT(surmise_separation);

    Status init(Image image, const surmise_separation_options *options = nullptr)
    {
        return this->make(surmise_separation_init, image.data(), image.bytes(), options);
    }
    Result<uint32_t> test(uint32_t x, uint32_t y, Span<const uint32_t> given = {})
    {
        return detail::get<uint32_t>(surmise_separation_test, handle_, x, y, given.data(),
                                     given.size());
    }
    /** Gives the path's length. */
    Result<size_t> path(Span<uint32_t> out) const
    {
        return detail::get<size_t>(surmise_separation_path, handle_, out.data(), out.size());
    }
};

/** Exact inference in a two-slice network, a tick at a time. */
template <size_t Words = 0> class Filter : public detail::Object<surmise_filter, Words> {
    SURMISE_HPP_READINGS(surmise_filter, surmise_bn_options)
    SURMISE_HPP_Q16(surmise_filter)
    SURMISE_HPP_SAVED(surmise_filter)
    Status advance(uint32_t budget = SURMISE_UNLIMITED)
    {
        return surmise_filter_advance(handle_, budget);
    }
    Status reset() { return surmise_filter_reset(handle_); }
    Status joint(Span<float> out) const
    {
        return surmise_filter_joint(handle_, out.data(), out.size());
    }
    Result<float> log_evidence() const
    {
        return detail::get<float>(surmise_filter_log_evidence, handle_);
    }
    Status predict(uint32_t ticks, uint32_t budget = SURMISE_UNLIMITED)
    {
        return surmise_filter_predict(handle_, ticks, budget);
    }
    Status forecast(uint32_t variable, Span<float> out) const
    {
        return surmise_filter_forecast(handle_, variable, out.data(), out.size());
    }
    Status forecast_q16(uint32_t variable, Span<uint32_t> out) const
    {
        return surmise_filter_forecast_q16(handle_, variable, out.data(), out.size());
    }
};

/** A monitor of raw readings that was learned from healthy logs. */
template <size_t Words = 0> class Healthy : public detail::Object<surmise_healthy, Words> {
    SURMISE_HPP_OBJECT(surmise_healthy);

    using Verdict = surmise_healthy_verdict;

    Status init(Image image, const surmise_healthy_options *options = nullptr)
    {
        return this->make(surmise_healthy_init, image.data(), image.bytes(), options);
    }
    template <size_t N> Result<Verdict> tick(const float (&readings)[N]) { return tick(readings, N); }
    Result<Verdict> tick(const float *readings, size_t count)
    {
        return detail::get<Verdict>(surmise_healthy_tick, handle_, readings, count);
    }
    Status blame(Span<float> out) const { return blame(out.data(), out.size()); }
    Status blame(float *out, size_t count) const { return surmise_healthy_blame(handle_, out, count); }
    Status skip(uint32_t ticks) { return surmise_healthy_skip(handle_, ticks); }
    Status reset() { return surmise_healthy_reset(handle_); }
};

/** The best action by an influence diagram. */
template <size_t Words = 0> class Decider : public detail::Object<surmise_decider, Words> {
    SURMISE_HPP_READINGS(surmise_decider, surmise_bn_options)
    Status await_reading(uint32_t variable) { return surmise_decider_await_reading(handle_, variable); }
    Status run(uint32_t budget = SURMISE_UNLIMITED) { return surmise_decider_run(handle_, budget); }
    Status abandon() { return surmise_decider_abandon(handle_); }
    Result<Choice> choose(uint32_t allowed = SURMISE_ALL_ACTIONS) const
    {
        return detail::get<Choice>(surmise_decider_choose, handle_, allowed);
    }
    Status utilities(Span<float> out) const
    {
        return surmise_decider_utilities(handle_, out.data(), out.size());
    }
    Result<float> expected_utility() const
    {
        return detail::get<float>(surmise_decider_expected_utility, handle_);
    }
};

/** An MDP to solve, or a solved policy. */
template <size_t Words = 0> class Mdp : public detail::Object<surmise_mdp, Words> {
    SURMISE_HPP_OBJECT(surmise_mdp);

    Status init(Image image, const surmise_mdp_options *options = nullptr)
    {
        return this->make(surmise_mdp_init, image.data(), image.bytes(), options);
    }
    Status run(uint32_t budget = SURMISE_UNLIMITED) { return surmise_mdp_run(handle_, budget); }
    Result<float> value(uint32_t state) const
    {
        return detail::get<float>(surmise_mdp_value, handle_, state);
    }
    Result<uint32_t> action(uint32_t state) const
    {
        return detail::get<uint32_t>(surmise_mdp_action, handle_, state);
    }
    Result<float> error_bound() const { return detail::get<float>(surmise_mdp_error_bound, handle_); }
    Result<float> action_value(uint32_t state, uint32_t action) const
    {
        return detail::get<float>(surmise_mdp_action_value, handle_, state, action);
    }

    Status init_total(Image image, const surmise_mdp_options *options = nullptr)
    {
        return this->make(surmise_mdp_init_total, image.data(), image.bytes(), options);
    }
    Status init_average(Image image, const surmise_mdp_options *options = nullptr)
    {
        return this->make(surmise_mdp_init_average, image.data(), image.bytes(), options);
    }
    Status init_horizon(Image image, uint32_t steps, const surmise_mdp_options *options = nullptr)
    {
        return this->make(surmise_mdp_init_horizon, image.data(), image.bytes(), steps, options);
    }
    Result<float> gain() const { return detail::get<float>(surmise_mdp_gain, handle_); }
    Result<uint32_t> action_at(uint32_t steps_left, uint32_t state) const
    {
        return detail::get<uint32_t>(surmise_mdp_action_at, handle_, steps_left, state);
    }
    Result<uint32_t> state_at_fault() const
    {
        return detail::get<uint32_t>(surmise_mdp_state_at_fault, handle_);
    }

    /** These three keep `extra`. */
    Status use_policy_iteration(uint32_t evaluation_sweeps, Span<surmise_word> extra)
    {
        return surmise_mdp_use_policy_iteration(handle_, evaluation_sweeps, extra.data(),
                                                extra.bytes());
    }
    Status use_in_place_sweeps(Span<surmise_word> extra)
    {
        return surmise_mdp_use_in_place_sweeps(handle_, extra.data(), extra.bytes());
    }
    Status keep_schedule(Span<surmise_word> extra)
    {
        return surmise_mdp_keep_schedule(handle_, extra.data(), extra.bytes());
    }

    Status follow(Span<const uint32_t> actions)
    {
        return surmise_mdp_follow(handle_, actions.data(), actions.size());
    }
    /** It goes on reading the probabilities. */
    Status follow_randomised(Span<const float> probabilities)
    {
        return surmise_mdp_follow_randomised(handle_, probabilities.data(), probabilities.size());
    }
    Status warm_start(Span<const float> values)
    {
        return surmise_mdp_warm_start(handle_, values.data(), values.size());
    }
    Status replan(Image image) { return surmise_mdp_replan(handle_, image.data(), image.bytes()); }
    Status set_reward(WritableImage image, uint32_t state, uint32_t action, float reward)
    {
        return surmise_mdp_set_reward(handle_, image.data(), image.bytes(), state, action, reward);
    }
    Status replace(WritableImage image, uint32_t state, uint32_t action, float reward,
                   Span<const uint32_t> next_states, Span<const float> probabilities)
    {
        if (probabilities.size() != next_states.size()) return SURMISE_BAD_ARGUMENT;
        return surmise_mdp_replace(handle_, image.data(), image.bytes(), state, action, reward,
                                   next_states.data(), probabilities.data(), next_states.size());
    }

    Status init_integer(Image image, const surmise_mdp_integer_options *options = nullptr)
    {
        return this->make(surmise_mdp_init_integer, image.data(), image.bytes(), options);
    }
    Result<int64_t> value_q16(uint32_t state) const
    {
        return detail::get<int64_t>(surmise_mdp_value_q16, handle_, state);
    }
    Result<int64_t> error_bound_q16() const
    {
        return detail::get<int64_t>(surmise_mdp_error_bound_q16, handle_);
    }
    Result<int64_t> action_value_q16(uint32_t state, uint32_t action) const
    {
        return detail::get<int64_t>(surmise_mdp_action_value_q16, handle_, state, action);
    }
    Result<int64_t> gain_q16() const { return detail::get<int64_t>(surmise_mdp_gain_q16, handle_); }
};

/** An MDP under construction. */
template <size_t Words = 0> class MdpBuilder : public detail::Object<surmise_mdp_builder, Words> {
    SURMISE_HPP_OBJECT(surmise_mdp_builder);

    Status init(uint32_t states, uint32_t actions, uint32_t pairs, uint32_t transitions, float discount)
    {
        return this->make(surmise_mdp_builder_init, states, actions, pairs, transitions, discount);
    }
    Status add(uint32_t state, uint32_t action, float reward, Span<const uint32_t> next_states,
               Span<const float> probabilities)
    {
        if (probabilities.size() != next_states.size()) return SURMISE_BAD_ARGUMENT;
        return surmise_mdp_builder_add(handle_, state, action, reward, next_states.data(),
                                       probabilities.data(), next_states.size());
    }
    Result<WritableImage> finish() { return detail::finish(surmise_mdp_builder_finish, handle_); }
};

inline Status mdp_image_replace(WritableImage image, uint32_t state, uint32_t action, float reward,
                                Span<const uint32_t> next_states, Span<const float> probabilities)
{
    if (probabilities.size() != next_states.size()) return SURMISE_BAD_ARGUMENT;
    return surmise_mdp_image_replace(image.data(), image.bytes(), state, action, reward,
                                     next_states.data(), probabilities.data(), next_states.size());
}

/** A policy from `compile --actions-only`. */
template <size_t Words = 0> class Policy : public detail::Object<surmise_policy, Words> {
    SURMISE_HPP_OBJECT(surmise_policy);

    Status init(Image image, const surmise_policy_options *options = nullptr)
    {
        return this->make(surmise_policy_init, image.data(), image.bytes(), options);
    }
    Result<uint32_t> action(uint32_t state) const
    {
        return detail::get<uint32_t>(surmise_policy_action, handle_, state);
    }
    Result<uint32_t> action_at(uint32_t steps_left, uint32_t state) const
    {
        return detail::get<uint32_t>(surmise_policy_action_at, handle_, steps_left, state);
    }
    Result<uint32_t> draw(uint32_t state, uint32_t random_bits) const
    {
        return detail::get<uint32_t>(surmise_policy_draw, handle_, state, random_bits);
    }
};

/* The verbs that all three kinds of bounds have. */
#define SURMISE_HPP_BOUNDS(kind)                                                             \
    SURMISE_HPP_OBSERVER(kind, kind##_options)                                               \
    Status run(uint32_t budget = SURMISE_UNLIMITED) { return kind##_run(handle_, budget); }  \
    Status abandon() { return kind##_abandon(handle_); }                                     \
    Result<Bounded> log_evidence() const                                                     \
    {                                                                                        \
        return detail::get<Bounded>(kind##_log_evidence, handle_);                           \
    }

/* Bounds for two layers. `rank` gives the number of causes that it wrote. */
#define SURMISE_HPP_CAUSES(kind)                                                             \
    SURMISE_HPP_BOUNDS(kind)                                                                 \
    Result<Bounded> posterior(uint32_t cause) const                                          \
    {                                                                                        \
        return detail::get<Bounded>(kind##_posterior, handle_, cause);                       \
    }                                                                                        \
    Result<size_t> rank(Span<uint32_t> causes) const                                         \
    {                                                                                        \
        return detail::get<size_t>(kind##_rank, handle_, causes.data(), causes.size());      \
    }

/** Bounded inference in a large noisy-OR network. */
template <size_t Words = 0> class NoisyOr : public detail::Object<surmise_noisy_or, Words> {
    SURMISE_HPP_CAUSES(surmise_noisy_or)

    Status init_small(Image image, const surmise_noisy_or_options *options = nullptr)
    {
        return this->make(surmise_noisy_or_init_small, image.data(), image.bytes(), options);
    }
};

/** Bounded inference in a two-layer sigmoid network. */
template <size_t Words = 0> class Sigmoid : public detail::Object<surmise_sigmoid, Words> {
    SURMISE_HPP_CAUSES(surmise_sigmoid)
};

/** Large-deviation bounds for a network of any number of layers. */
template <size_t Words = 0> class Deviation : public detail::Object<surmise_deviation, Words> {
    SURMISE_HPP_BOUNDS(surmise_deviation)

    /** `transfer(float input, float &probability)` returns a status or nothing. */
    template <class Transfer>
    Status init_with_transfer(Image image, Transfer &transfer, uint32_t interface_id = 0)
    {
        surmise_deviation_options options = SURMISE_DEVIATION_OPTIONS_INIT;
        options.interface_id = interface_id;
        options.user = const_cast<void *>(static_cast<const void *>(&transfer));
        options.transfer = [](void *user, float input, float *probability) {
            return detail::call<Transfer>(user, input, *probability);
        };
        return init(image, &options);
    }
};

/** Pass nullptr for a run whose evidence was impossible. */
inline Result<Bounded> bounded_posterior(const Bounded *on, const Bounded *off)
{
    return detail::get<Bounded>(surmise_bounded_posterior, on, off);
}

/** A layered network under construction. Each `add` gives the new variable's index. */
template <size_t Words = 0>
class LayeredBuilder : public detail::Object<surmise_layered_builder, Words> {
    SURMISE_HPP_OBJECT(surmise_layered_builder);

    Status init(uint32_t link, uint32_t causes, uint32_t effects, uint32_t arcs)
    {
        return this->make(surmise_layered_builder_init, link, causes, effects, arcs);
    }
    Result<uint32_t> add_cause(float prior)
    {
        return detail::get<uint32_t>(surmise_layered_builder_add_cause, handle_, prior);
    }
    Result<uint32_t> add_effect(float base, Span<const uint32_t> parents, Span<const float> weights)
    {
        if (weights.size() != parents.size()) return {SURMISE_BAD_ARGUMENT, 0};
        return detail::get<uint32_t>(surmise_layered_builder_add_effect, handle_, base, parents.data(),
                                     weights.data(), parents.size());
    }
    Result<WritableImage> finish() { return detail::finish(surmise_layered_builder_finish, handle_); }
};

/** A belief about a POMDP's hidden state, and the policy that acts on it. */
template <size_t Words = 0> class Belief : public detail::Object<surmise_belief, Words> {
    SURMISE_HPP_OBJECT(surmise_belief);

    Status init(Image image, const surmise_pomdp_options *options = nullptr)
    {
        return this->make(surmise_belief_init, image.data(), image.bytes(), options);
    }
    Status reset() { return surmise_belief_reset(handle_); }
    /** Gives the probability that the observation had. */
    Result<float> update(uint32_t action, uint32_t observation)
    {
        return detail::get<float>(surmise_belief_update, handle_, action, observation);
    }
    Result<float> probability(uint32_t state) const
    {
        return detail::get<float>(surmise_belief_probability, handle_, state);
    }
    Result<Decision> act(uint32_t allowed = SURMISE_ALL_ACTIONS) const
    {
        return detail::get<Decision>(surmise_belief_act, handle_, allowed);
    }
    Status set(Span<const float> probabilities)
    {
        return surmise_belief_set(handle_, probabilities.data(), probabilities.size());
    }
    Status predict(uint32_t action) { return surmise_belief_predict(handle_, action); }
    Status probabilities(Span<float> out) const
    {
        return surmise_belief_probabilities(handle_, out.data(), out.size());
    }
    Result<float> expected_reward(uint32_t action) const
    {
        return detail::get<float>(surmise_belief_expected_reward, handle_, action);
    }
    /** For a planner whose `State` is an array of a float for each state. */
    Result<surmise_simulator> simulator()
    {
        surmise_simulator simulator = SURMISE_SIMULATOR_INIT;
        Status status = surmise_belief_simulator(handle_, &simulator);
        return {status, simulator};
    }
};

/** A POMDP's policy as a finite-state machine. */
template <size_t Words = 0> class Controller : public detail::Object<surmise_controller, Words> {
    SURMISE_HPP_OBJECT(surmise_controller);

    Status init(Image image, const surmise_pomdp_options *options = nullptr)
    {
        return this->make(surmise_controller_init, image.data(), image.bytes(), options);
    }
    Result<uint32_t> action() const
    {
        return detail::get<uint32_t>(surmise_controller_action, handle_);
    }
    Status observe(uint32_t observation) { return surmise_controller_observe(handle_, observation); }
    Status reset() { return surmise_controller_reset(handle_); }
    Result<uint32_t> node() const { return detail::get<uint32_t>(surmise_controller_node, handle_); }
    Status set_node(uint32_t node) { return surmise_controller_set_node(handle_, node); }
};

/** The belief about a hidden Markov model's state, one reading at a time. */
template <size_t Words = 0> class Hmm : public detail::Object<surmise_hmm, Words> {
    SURMISE_HPP_OBJECT(surmise_hmm);

    Status init(Image image, const surmise_hmm_options *options = nullptr)
    {
        return this->make(surmise_hmm_init, image.data(), image.bytes(), options);
    }
    Status reset() { return surmise_hmm_reset(handle_); }
    Status update(uint32_t action, uint32_t symbol)
    {
        return surmise_hmm_update(handle_, action, symbol);
    }
    Status advance(uint32_t action, uint32_t symbol, uint32_t budget = SURMISE_UNLIMITED)
    {
        return surmise_hmm_advance(handle_, action, symbol, budget);
    }
    Status belief(Span<float> out) const { return surmise_hmm_belief(handle_, out.data(), out.size()); }
    Status belief_q16(Span<uint32_t> out) const
    {
        return surmise_hmm_belief_q16(handle_, out.data(), out.size());
    }
    Result<float> log_likelihood() const
    {
        return detail::get<float>(surmise_hmm_log_likelihood, handle_);
    }
    Result<int64_t> log_likelihood_q16() const
    {
        return detail::get<int64_t>(surmise_hmm_log_likelihood_q16, handle_);
    }
};

/** A whole sequence of an HMM, to be smoothed or decoded. */
template <size_t Words = 0> class HmmTrellis : public detail::Object<surmise_hmm_trellis, Words> {
    SURMISE_HPP_OBJECT(surmise_hmm_trellis);

    Status init(Image image, uint32_t steps, const surmise_hmm_options *options = nullptr)
    {
        return this->make(surmise_hmm_trellis_init, image.data(), image.bytes(), options, steps);
    }
    Status clear() { return surmise_hmm_trellis_clear(handle_); }
    Status push(uint32_t action, uint32_t symbol)
    {
        return surmise_hmm_trellis_push(handle_, action, symbol);
    }
    Status smooth(uint32_t budget = SURMISE_UNLIMITED)
    {
        return surmise_hmm_trellis_smooth(handle_, budget);
    }
    Status decode(uint32_t budget = SURMISE_UNLIMITED)
    {
        return surmise_hmm_trellis_decode(handle_, budget);
    }
    Result<float> log_probability() const
    {
        return detail::get<float>(surmise_hmm_trellis_log_probability, handle_);
    }
    Status posterior(uint32_t position, Span<float> out) const
    {
        return surmise_hmm_trellis_posterior(handle_, position, out.data(), out.size());
    }
    Result<uint32_t> state(uint32_t position) const
    {
        return detail::get<uint32_t>(surmise_hmm_trellis_state, handle_, position);
    }
};

/** An HMM being improved by Baum-Welch. */
template <size_t Words = 0> class HmmTrainer : public detail::Object<surmise_hmm_trainer, Words> {
    SURMISE_HPP_OBJECT(surmise_hmm_trainer);

    Status init(Image image, uint32_t steps, const surmise_hmm_options *options = nullptr)
    {
        return this->make(surmise_hmm_trainer_init, image.data(), image.bytes(), options, steps);
    }
    Status push(uint32_t action, uint32_t symbol)
    {
        return surmise_hmm_trainer_push(handle_, action, symbol);
    }
    Status run(uint32_t budget = SURMISE_UNLIMITED) { return surmise_hmm_trainer_run(handle_, budget); }
    /** Gives the log likelihood of the counted sequences before this update. */
    Result<float> update() { return detail::get<float>(surmise_hmm_trainer_update, handle_); }
    Status image(WritableImage out) const
    {
        return surmise_hmm_trainer_image(handle_, out.data(), out.bytes());
    }
};

/** The sizes of the arrays must be those of the model. */
inline Status hmm_build(uint32_t states, uint32_t symbols, uint32_t actions, Span<const float> start,
                        Span<const float> transitions, Span<const float> emissions, WritableImage out)
{
    const size_t matrices = actions == 0 ? 1 : actions;
    if (start.size() != states || transitions.size() != matrices * states * states ||
        emissions.size() != size_t{states} * symbols) {
        return SURMISE_BAD_ARGUMENT;
    }
    return surmise_hmm_build(states, symbols, actions, start.data(), transitions.data(),
                             emissions.data(), out.data(), out.bytes());
}

/** A grammar, a sentence and its chart. */
template <size_t Words = 0> class Grammar : public detail::Object<surmise_grammar, Words> {
    SURMISE_HPP_OBJECT(surmise_grammar);

    Status init(Image image, uint32_t most_words, const surmise_grammar_options *options = nullptr)
    {
        return this->make(surmise_grammar_init, image.data(), image.bytes(), options, most_words);
    }
    Status set_sentence(Span<const uint32_t> words)
    {
        return surmise_grammar_set_sentence(handle_, words.data(), words.size());
    }
    Status inside(uint32_t budget = SURMISE_UNLIMITED)
    {
        return surmise_grammar_inside(handle_, budget);
    }
    Status best(uint32_t budget = SURMISE_UNLIMITED) { return surmise_grammar_best(handle_, budget); }
    Result<float> log_probability() const
    {
        return detail::get<float>(surmise_grammar_log_probability, handle_);
    }
    /** Gives the number of rules. */
    Result<size_t> derivation(Span<uint32_t> rules)
    {
        return detail::get<size_t>(surmise_grammar_derivation, handle_, rules.data(), rules.size());
    }
};

/** A trained text classifier. */
template <size_t Words = 0> class Classifier : public detail::Object<surmise_classifier, Words> {
    SURMISE_HPP_OBJECT(surmise_classifier);

    Status init(Image image, const surmise_classifier_options *options = nullptr)
    {
        return this->make(surmise_classifier_init, image.data(), image.bytes(), options);
    }
    Result<uint32_t> classify(const char *text, size_t bytes)
    {
        return detail::get<uint32_t>(surmise_classifier_classify, handle_, text, bytes);
    }
    Status probabilities(Span<float> out) const
    {
        return surmise_classifier_probabilities(handle_, out.data(), out.size());
    }
};

/** A text classifier that learns on the device. */
template <size_t Words = 0> class NaiveBayes : public detail::Object<surmise_naive_bayes, Words> {
    SURMISE_HPP_OBJECT(surmise_naive_bayes);
    SURMISE_HPP_SAVED(surmise_naive_bayes)

    Status init(uint32_t events, uint32_t labels, uint32_t vocabulary)
    {
        return this->make(surmise_naive_bayes_init, events, labels, vocabulary);
    }
    Status learn(const char *text, size_t bytes, uint32_t label)
    {
        return surmise_naive_bayes_learn(handle_, text, bytes, label);
    }
    Result<uint32_t> classify(const char *text, size_t bytes)
    {
        return detail::get<uint32_t>(surmise_naive_bayes_classify, handle_, text, bytes);
    }
    Status probabilities(Span<float> out) const
    {
        return surmise_naive_bayes_probabilities(handle_, out.data(), out.size());
    }
    Result<uint32_t> words() const { return detail::get<uint32_t>(surmise_naive_bayes_words, handle_); }
};

/* An object whose learning can be stopped. */
#define SURMISE_HPP_LEARNER(kind)                                                            \
    SURMISE_HPP_OBJECT(kind);                                                                \
    SURMISE_HPP_SAVED(kind)                                                                  \
    Status freeze(bool frozen = true) { return kind##_freeze(handle_, frozen); }

/** Counts that adapt a network's tables to the cases that it meets. */
template <size_t Words = 0> class Counts : public detail::Object<surmise_counts, Words> {
    SURMISE_HPP_LEARNER(surmise_counts)

    Status init(Image image, const surmise_counts_options *options = nullptr)
    {
        return this->make(surmise_counts_init, image.data(), image.bytes(), options);
    }
    Status learn(Span<const uint32_t> states)
    {
        return surmise_counts_learn(handle_, states.data(), states.size());
    }
    Status table(uint32_t variable, Span<float> out) const
    {
        return surmise_counts_table(handle_, variable, out.data(), out.size());
    }
    Status write_image(WritableImage out) const
    {
        return surmise_counts_write_image(handle_, out.data(), out.bytes());
    }
};

#define SURMISE_HPP_AGENT(kind, Decision, Fallback, Reward, Value)                           \
    SURMISE_HPP_LEARNER(kind)                                                                \
    Result<Decision> act(uint32_t state, uint32_t allowed = SURMISE_ALL_ACTIONS)             \
    {                                                                                        \
        return detail::get<Decision>(kind##_act, handle_, state, allowed);                   \
    }                                                                                        \
    Result<Decision> act_or_defer(uint32_t state, uint32_t allowed, const Fallback &to)  \
    {                                                                                        \
        return detail::get<Decision>(kind##_act_or_defer, handle_, state, allowed, &to);     \
    }                                                                                        \
    Status observe(uint32_t state, uint32_t action, Reward reward, uint32_t next_state,      \
                   uint32_t next_allowed = SURMISE_ALL_ACTIONS)                              \
    {                                                                                        \
        return kind##_observe(handle_, state, action, reward, next_state, next_allowed);     \
    }                                                                                        \
    Result<Value> value(uint32_t state, uint32_t action) const                               \
    {                                                                                        \
        return detail::get<Value>(kind##_value, handle_, state, action);                     \
    }                                                                                        \
    Result<uint32_t> visits(uint32_t state, uint32_t action) const                           \
    {                                                                                        \
        return detail::get<uint32_t>(kind##_visits, handle_, state, action);                 \
    }                                                                                        \
    template <size_t N> Status warm_start(const Mdp<N> &solved, uint32_t visits)             \
    {                                                                                        \
        return kind##_warm_start(handle_, solved.handle(), visits);                          \
    }

#define SURMISE_HPP_COUNTING_AGENT(kind)                                                     \
    SURMISE_HPP_AGENT(kind, Decision, surmise_fallback, float, float)                        \
    Status init(uint32_t states, uint32_t actions, uint32_t successors,                      \
                const kind##_options *options = nullptr)                                     \
    {                                                                                        \
        return this->make(kind##_init, states, actions, successors, options);                \
    }                                                                                        \
    Status set_forgetting(uint32_t visits) { return kind##_set_forgetting(handle_, visits); } \
    Result<uint32_t> overflowed() const                                                      \
    {                                                                                        \
        return detail::get<uint32_t>(kind##_overflowed, handle_);                            \
    }                                                                                        \
    Status run(uint32_t budget = SURMISE_UNLIMITED) { return kind##_run(handle_, budget); }

template <size_t Words = 0> class QLearning : public detail::Object<surmise_q, Words> {
    SURMISE_HPP_AGENT(surmise_q, Decision, surmise_fallback, float, float)

    Status init(uint32_t states, uint32_t actions, const surmise_q_options *options = nullptr)
    {
        return this->make(surmise_q_init, states, actions, options);
    }
    Status set_epsilon(float epsilon) { return surmise_q_set_epsilon(handle_, epsilon); }
    Status set_softmax(float temperature) { return surmise_q_set_softmax(handle_, temperature); }
    Status set_rate(uint32_t kind, float parameter = 0.0f)
    {
        return surmise_q_set_rate(handle_, kind, parameter);
    }
    Status set_value(uint32_t state, uint32_t action, float value, uint32_t visits)
    {
        return surmise_q_set_value(handle_, state, action, value, visits);
    }
};

/** Q-learning with no float. In its rewards and values, 65,536 is 1. */
template <size_t Words = 0> class IntegerQ : public detail::Object<surmise_q_integer, Words> {
    SURMISE_HPP_AGENT(surmise_q_integer, DecisionQ16, surmise_fallback_q16, int32_t, int64_t)

    Status init(uint32_t states, uint32_t actions, int32_t lowest_reward_q16, int32_t highest_reward_q16,
                const surmise_q_integer_options *options = nullptr)
    {
        return this->make(surmise_q_init_integer, states, actions, lowest_reward_q16, highest_reward_q16,
                          options);
    }
    Status set_epsilon(uint32_t epsilon_q16) { return surmise_q_integer_set_epsilon(handle_, epsilon_q16); }
    Status set_rate(uint32_t kind, uint32_t parameter_q16 = 0)
    {
        return surmise_q_integer_set_rate(handle_, kind, parameter_q16);
    }
    Status set_value(uint32_t state, uint32_t action, int64_t value_q16, uint32_t visits)
    {
        return surmise_q_integer_set_value(handle_, state, action, value_q16, visits);
    }
};

template <size_t Words = 0> class ModelBased : public detail::Object<surmise_model, Words> {
    SURMISE_HPP_COUNTING_AGENT(surmise_model)

    Status use_caution() { return surmise_model_use_caution(handle_); }
    Status set_epsilon(float epsilon) { return surmise_model_set_epsilon(handle_, epsilon); }
    Status use_optimism(uint32_t known = 1, float bonus = 0.1f)
    {
        return surmise_model_use_optimism(handle_, known, bonus);
    }
    /** It goes on reading the rewards. */
    Status set_rewards(Span<const float> rewards)
    {
        return surmise_model_set_rewards(handle_, rewards.data(), rewards.size());
    }
};

template <size_t Words = 0> class E3 : public detail::Object<surmise_e3, Words> {
    SURMISE_HPP_COUNTING_AGENT(surmise_e3)

    Status set_known(uint32_t known) { return surmise_e3_set_known(handle_, known); }
};

template <size_t Words = 0> class Linear : public detail::Object<surmise_linear, Words> {
    SURMISE_HPP_LEARNER(surmise_linear)

    Status init(uint32_t features, uint32_t actions, uint32_t traces,
                const surmise_linear_options *options = nullptr)
    {
        return this->make(surmise_linear_init, features, actions, traces, options);
    }
    Result<Decision> act(const surmise_features &state, uint32_t allowed = SURMISE_ALL_ACTIONS)
    {
        return detail::get<Decision>(surmise_linear_act, handle_, &state, allowed);
    }
    Status observe(const surmise_features &state, uint32_t action, float reward,
                   const surmise_features &next, uint32_t next_allowed, uint32_t next_action)
    {
        return surmise_linear_observe(handle_, &state, action, reward, &next, next_allowed, next_action);
    }
    Status observe_end(const surmise_features &state, uint32_t action, float reward)
    {
        return surmise_linear_observe_end(handle_, &state, action, reward);
    }
    Status set_epsilon(float epsilon) { return surmise_linear_set_epsilon(handle_, epsilon); }
    Status time_out() { return surmise_linear_time_out(handle_); }
    Result<Decision> act_or_defer(const surmise_features &state, uint32_t allowed,
                                  const surmise_fallback &to)
    {
        return detail::get<Decision>(surmise_linear_act_or_defer, handle_, &state, allowed, &to);
    }
    Result<float> value(const surmise_features &state, uint32_t action) const
    {
        return detail::get<float>(surmise_linear_value, handle_, &state, action);
    }
    Status warm_start(const surmise_features &state, uint32_t action, float value)
    {
        return surmise_linear_warm_start(handle_, &state, action, value);
    }
};

/** Writes a feature for each tiling, of which there are as many as `indices` has room for. */
inline Status tile_code(Span<const surmise_axis> axes, Span<const float> point, uint32_t features,
                        Span<uint32_t> indices)
{
    if (point.size() != axes.size()) return SURMISE_BAD_ARGUMENT;
    return surmise_tile_code(axes.data(), point.data(), axes.size(), features, indices.data(),
                             indices.size());
}

/** A generative model of `State`. It must outlive its planners, and be complete before their `init`. */
template <class State> class Simulator {
    static_assert(__is_trivially_copyable(State) && alignof(State) <= 8, "states are copied as words");

public:
    /** `step(State &, action, Random, Outcome &)` returns a status or nothing. */
    template <class Step> Simulator(uint32_t actions, float discount, Step &step) : step_(&step)
    {
        c_.state_bytes = sizeof(State);
        c_.actions = actions;
        c_.discount = discount;
        c_.user = this;
        c_.step = [](void *self, void *state, uint32_t action, surmise_random *random, Outcome *out) {
            return detail::call<Step>(of(self).step_, *static_cast<State *>(state), action,
                                      Random(random), *out);
        };
    }
    Simulator(const Simulator &) = delete;
    Simulator &operator=(const Simulator &) = delete;

    /** `estimate(const State &, Random, float &value)`. */
    template <class Estimate> void set_leaf_value(Estimate &estimate)
    {
        leaf_ = &estimate;
        c_.leaf_value = [](void *self, const void *state, surmise_random *random, float *value) {
            return detail::call<Estimate>(of(self).leaf_, *static_cast<const State *>(state),
                                          Random(random), *value);
        };
    }

    /** `policy(const State &, allowed, Random, uint32_t &action)`. */
    template <class Policy> void set_rollout_action(Policy &policy)
    {
        policy_ = &policy;
        c_.rollout_action = [](void *self, const void *state, uint32_t allowed,
                               surmise_random *random, uint32_t *action) {
            return detail::call<Policy>(of(self).policy_, *static_cast<const State *>(state),
                                        allowed, Random(random), *action);
        };
    }

    /** `sample(State &, Random)`. */
    template <class Sample> void set_sample_hidden(Sample &sample)
    {
        hidden_ = &sample;
        c_.sample_hidden = [](void *self, void *root, surmise_random *random) {
            return detail::call<Sample>(of(self).hidden_, *static_cast<State *>(root), Random(random));
        };
    }

    const surmise_simulator *handle() const { return &c_; }

private:
    static Simulator &of(void *self) { return *static_cast<Simulator *>(self); }

    surmise_simulator c_ = SURMISE_SIMULATOR_INIT;
    const void *step_, *leaf_ = nullptr, *policy_ = nullptr, *hidden_ = nullptr;
};

#define SURMISE_HPP_PLANNER(kind)                                                            \
    SURMISE_HPP_OBJECT(kind);                                                                \
    Status init(Simulator<State> &simulator, const kind##_options *options = nullptr)        \
    {                                                                                        \
        return this->make(kind##_init, simulator.handle(), options);                         \
    }                                                                                        \
    Status init(const surmise_simulator &simulator, const kind##_options *options = nullptr) \
    {                                                                                        \
        if (simulator.state_bytes != sizeof(State)) return SURMISE_BAD_ARGUMENT;             \
        return this->make(kind##_init, &simulator, options);                                 \
    }                                                                                        \
    Status run(uint32_t budget = SURMISE_UNLIMITED) { return kind##_run(handle_, budget); }  \
    Result<Decision> decision() const { return detail::get<Decision>(kind##_decision, handle_); } \
    Result<float> value(uint32_t action) const                                               \
    {                                                                                        \
        return detail::get<float>(kind##_value, handle_, action);                            \
    }

/** Sparse sampling. */
template <class State, size_t Words = 0>
class Lookahead : public detail::Object<surmise_lookahead, Words> {
    SURMISE_HPP_PLANNER(surmise_lookahead)

    Status set_width(uint32_t level, uint32_t width)
    {
        return surmise_lookahead_set_width(handle_, level, width);
    }
    Status start(const State &state, uint32_t allowed = SURMISE_ALL_ACTIONS,
                 uint32_t fallback = SURMISE_NO_FALLBACK)
    {
        return surmise_lookahead_start(handle_, &state, allowed, fallback);
    }
    Result<uint32_t> finished_depth() const
    {
        return detail::get<uint32_t>(surmise_lookahead_finished_depth, handle_);
    }
};

template <class State, size_t Words = 0> class Uct : public detail::Object<surmise_uct, Words> {
    SURMISE_HPP_PLANNER(surmise_uct)

    Status start(const State &state, uint32_t allowed = SURMISE_ALL_ACTIONS)
    {
        return surmise_uct_start(handle_, &state, allowed);
    }
};

/** Phased Q-learning, from a simulator that can start in any state. */
template <size_t Words = 0> class Phased : public detail::Object<surmise_phased, Words> {
    SURMISE_HPP_OBJECT(surmise_phased);
    SURMISE_HPP_SAVED(surmise_phased)

    /** It goes on reading `masks`, which has one for each state. */
    Status init(Simulator<uint32_t> &simulator, uint32_t states, const uint32_t *masks = nullptr,
                const surmise_phased_options *options = nullptr)
    {
        return this->make(surmise_phased_init, simulator.handle(), states, masks, options);
    }
    Status run(uint32_t budget = SURMISE_UNLIMITED) { return surmise_phased_run(handle_, budget); }
    Result<Decision> act(uint32_t state, uint32_t allowed = SURMISE_ALL_ACTIONS) const
    {
        return detail::get<Decision>(surmise_phased_act, handle_, state, allowed);
    }
    Result<float> value(uint32_t state, uint32_t action) const
    {
        return detail::get<float>(surmise_phased_value, handle_, state, action);
    }
    Status warm_start(uint32_t state, float value)
    {
        return surmise_phased_warm_start(handle_, state, value);
    }
};

#undef SURMISE_HPP_OBJECT
#undef SURMISE_HPP_OBSERVER
#undef SURMISE_HPP_READINGS
#undef SURMISE_HPP_Q16
#undef SURMISE_HPP_NETWORK
#undef SURMISE_HPP_BOUNDS
#undef SURMISE_HPP_CAUSES
#undef SURMISE_HPP_SAVED
#undef SURMISE_HPP_LEARNER
#undef SURMISE_HPP_AGENT
#undef SURMISE_HPP_COUNTING_AGENT
#undef SURMISE_HPP_PLANNER

} // namespace surmise

#endif
