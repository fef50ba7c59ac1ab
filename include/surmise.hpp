/*
 * Surmise for C++17: thin wrappers over surmise.h, with no exceptions, heap, RTTI or standard
 * library. SPDX-License-Identifier: MIT OR Apache-2.0
 *
 * - `Network<PUMP_MEMORY_WORDS> net;` owns its memory. `Network<> net(words, bytes);` borrows yours.
 * - Call `init` first. Until it succeeds, every other call gives SURMISE_NULL_POINTER.
 * - Objects cannot be copied or moved. `handle()` reaches the rest of the C API.
 * - Each method is the C function of the same name, where its contract is written.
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
                  is_same<T, surmise_bounded>) {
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

    /** `list` is one of the SURMISE_NAMES_ lists. */
    Result<uint32_t> find(uint32_t list, const char *name) const
    {
        return detail::get<uint32_t>(surmise_names_find, data_, bytes_, list, name);
    }
    Result<const char *> name(uint32_t list, uint32_t index) const
    {
        return detail::get<const char *>(surmise_names_get, data_, bytes_, list, index);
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

/* The verbs that every network engine has. */
#define SURMISE_HPP_READINGS(kind, Options)                                                  \
    SURMISE_HPP_OBJECT(kind);                                                                \
    Status init(Image image, const Options *options = nullptr)                               \
    {                                                                                        \
        return this->make(kind##_init, image.data(), image.bytes(), options);                \
    }                                                                                        \
    Status observe(uint32_t variable, uint32_t state)                                        \
    {                                                                                        \
        return kind##_observe(handle_, variable, state);                                     \
    }                                                                                        \
    Status observe_value(uint32_t variable, float value)                                     \
    {                                                                                        \
        return kind##_observe_value(handle_, variable, value);                               \
    }                                                                                        \
    Status forget(uint32_t variable) { return kind##_forget(handle_, variable); }            \
    Status forget_all() { return kind##_forget_all(handle_); }                               \
    Status marginal(uint32_t variable, float *out, size_t count) const                       \
    {                                                                                        \
        return kind##_marginal(handle_, variable, out, count);                               \
    }                                                                                        \
    template <size_t N> Status marginal(uint32_t variable, float (&out)[N]) const            \
    {                                                                                        \
        return marginal(variable, out, N);                                                   \
    }

/* The answers that need no float. */
#define SURMISE_HPP_Q16(kind)                                                                \
    Status marginal_q16(uint32_t variable, uint32_t *out, size_t count) const                \
    {                                                                                        \
        return kind##_marginal_q16(handle_, variable, out, count);                           \
    }                                                                                        \
    template <size_t N> Status marginal_q16(uint32_t variable, uint32_t (&out)[N]) const     \
    {                                                                                        \
        return marginal_q16(variable, out, N);                                               \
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
    template <size_t N> Status enable_likelihoods(surmise_word (&memory)[N])                 \
    {                                                                                        \
        return kind##_enable_likelihoods(handle_, memory, sizeof memory);                    \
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
};

/** Exact inference in a two-slice network, a tick at a time. */
template <size_t Words = 0> class Filter : public detail::Object<surmise_filter, Words> {
    SURMISE_HPP_READINGS(surmise_filter, surmise_bn_options)
    SURMISE_HPP_Q16(surmise_filter)
    Status advance(uint32_t budget = SURMISE_UNLIMITED)
    {
        return surmise_filter_advance(handle_, budget);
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
    template <size_t N> Status blame(float (&out)[N]) const { return blame(out, N); }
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
    template <size_t N> Status utilities(float (&out)[N]) const
    {
        return surmise_decider_utilities(handle_, out, N);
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
};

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

/** Bounded inference in a large noisy-OR network. */
template <size_t Words = 0> class NoisyOr : public detail::Object<surmise_noisy_or, Words> {
    SURMISE_HPP_OBJECT(surmise_noisy_or);

    Status init(Image image, const surmise_noisy_or_options *options = nullptr)
    {
        return this->make(surmise_noisy_or_init, image.data(), image.bytes(), options);
    }
    Status init_small(Image image, const surmise_noisy_or_options *options = nullptr)
    {
        return this->make(surmise_noisy_or_init_small, image.data(), image.bytes(), options);
    }
    Status observe(uint32_t variable, uint32_t state)
    {
        return surmise_noisy_or_observe(handle_, variable, state);
    }
    Status forget(uint32_t variable) { return surmise_noisy_or_forget(handle_, variable); }
    Status run(uint32_t budget = SURMISE_UNLIMITED) { return surmise_noisy_or_run(handle_, budget); }
    Result<surmise_bounded> posterior(uint32_t cause) const
    {
        return detail::get<surmise_bounded>(surmise_noisy_or_posterior, handle_, cause);
    }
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

#define SURMISE_HPP_LEARNER(kind)                                                            \
    SURMISE_HPP_OBJECT(kind);                                                                \
    Status freeze(bool frozen = true) { return kind##_freeze(handle_, frozen); }             \
    template <size_t N> Status save(Store<N> &to) const { return kind##_save(handle_, to.handle()); } \
    template <size_t N> Status load(Store<N> &from) { return kind##_load(handle_, from.handle()); }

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
    Status run(uint32_t budget = SURMISE_UNLIMITED) { return kind##_run(handle_, budget); }

template <size_t Words = 0> class QLearning : public detail::Object<surmise_q, Words> {
    SURMISE_HPP_AGENT(surmise_q, Decision, surmise_fallback, float, float)

    Status init(uint32_t states, uint32_t actions, const surmise_q_options *options = nullptr)
    {
        return this->make(surmise_q_init, states, actions, options);
    }
    Status set_epsilon(float epsilon) { return surmise_q_set_epsilon(handle_, epsilon); }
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
};

template <size_t Words = 0> class ModelBased : public detail::Object<surmise_model, Words> {
    SURMISE_HPP_COUNTING_AGENT(surmise_model)

    Status use_caution() { return surmise_model_use_caution(handle_); }
    Status set_epsilon(float epsilon) { return surmise_model_set_epsilon(handle_, epsilon); }
    Status use_optimism(uint32_t known = 1, float bonus = 0.1f)
    {
        return surmise_model_use_optimism(handle_, known, bonus);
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
};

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
};

template <class State, size_t Words = 0> class Uct : public detail::Object<surmise_uct, Words> {
    SURMISE_HPP_PLANNER(surmise_uct)

    Status start(const State &state, uint32_t allowed = SURMISE_ALL_ACTIONS)
    {
        return surmise_uct_start(handle_, &state, allowed);
    }
};

#undef SURMISE_HPP_OBJECT
#undef SURMISE_HPP_READINGS
#undef SURMISE_HPP_Q16
#undef SURMISE_HPP_NETWORK
#undef SURMISE_HPP_LEARNER
#undef SURMISE_HPP_AGENT
#undef SURMISE_HPP_COUNTING_AGENT
#undef SURMISE_HPP_PLANNER

} // namespace surmise

#endif
