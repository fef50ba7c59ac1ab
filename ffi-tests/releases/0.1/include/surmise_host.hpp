// Surmise on a desktop, in C++11: a model file, and a network queried by name. Errors are thrown.
// SPDX-License-Identifier: MIT OR Apache-2.0
#ifndef SURMISE_HOST_HPP
#define SURMISE_HOST_HPP

#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

#include "surmise_host.h"

namespace surmise {
namespace host {

/// A refusal. For a file, `what()` has its name, the line and the cause.
class Error : public std::runtime_error {
public:
    Error(surmise_status status, const std::string &message) : std::runtime_error(message), status_(status) {}
    surmise_status status() const { return status_; }

private:
    surmise_status status_;
};

/// A compiled model of any kind.
class Model {
public:
    explicit Model(const std::string &path, const surmise_host_options *options = nullptr)
        : model_(nullptr, surmise_host_free)
    {
        surmise_host_error error = SURMISE_HOST_ERROR_INIT;
        surmise_host_model *model = nullptr;
        surmise_status status = surmise_host_compile_file(path.c_str(), options, &model, &error);
        if (status != SURMISE_OK) {
            std::string line = error.line ? ", line " + std::to_string(error.line) : "";
            throw Error(status, path + line + ": " + error.cause);
        }
        model_.reset(model);
        surmise_host_image(model, &image_, &image_bytes_);
    }

    const void *image() const { return image_; }
    size_t image_bytes() const { return image_bytes_; }

private:
    std::unique_ptr<surmise_host_model, void (*)(surmise_host_model *)> model_;
    const void *image_ = nullptr;
    size_t image_bytes_ = 0;
};

/// A Bayesian network from a file. Each answer is for the readings as they are then.
class Network {
public:
    explicit Network(const std::string &path, const surmise_host_options *options = nullptr) : model_(path, options)
    {
        size_t bytes = 0;
        check(surmise_image_memory_bytes(model_.image(), model_.image_bytes(), &bytes), path);
        memory_.resize(bytes / sizeof(surmise_word));
        check(surmise_bn_init(model_.image(), model_.image_bytes(), nullptr, memory_.data(), bytes, &net_), path);
    }

    void observe(const std::string &variable, const std::string &state)
    {
        uint32_t index = find(SURMISE_NAMES_VARIABLES, variable);
        check(surmise_bn_observe(net_, index, find(SURMISE_NAMES_STATES_OF(index), state)), variable);
    }

    void forget(const std::string &variable)
    {
        check(surmise_bn_forget(net_, find(SURMISE_NAMES_VARIABLES, variable)), variable);
    }

    /// The probability of each state, in the file's order.
    std::vector<float> marginal(const std::string &variable)
    {
        uint32_t index = find(SURMISE_NAMES_VARIABLES, variable), states = 0;
        check(surmise_bn_state_count(net_, index, &states), variable);
        check(surmise_bn_run(net_, SURMISE_UNLIMITED), variable);
        std::vector<float> probabilities(states);
        check(surmise_bn_marginal(net_, index, probabilities.data(), states), variable);
        return probabilities;
    }

    float probability(const std::string &variable, const std::string &state)
    {
        return marginal(variable)[find(SURMISE_NAMES_STATES_OF(find(SURMISE_NAMES_VARIABLES, variable)), state)];
    }

    /// For the rest of surmise.h.
    surmise_bn *handle() { return net_; }

private:
    static void check(surmise_status status, const std::string &subject)
    {
        if (status < 0) throw Error(status, subject + ": " + surmise_status_name(status));
    }

    uint32_t find(uint32_t list, const std::string &name) const
    {
        uint32_t index = 0;
        check(surmise_names_find(model_.image(), model_.image_bytes(), list, name.c_str(), &index), name);
        return index;
    }

    Model model_;
    std::vector<surmise_word> memory_;
    surmise_bn *net_ = nullptr;
};

} // namespace host
} // namespace surmise
#endif
