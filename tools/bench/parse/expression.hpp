// The expressions of a program: C's operators, and the functions of <epifuse/program.hpp>.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "bench/parse/scanner.hpp"
#include "bench/problem/program.hpp"

namespace epifuse::bench {

/// The numbers of a program are f32, which holds every whole one up to this.
inline constexpr int largest_whole_number = 1 << 24;

/// Appends to a list of nodes. Each `int` here is a place in that list.
class ExpressionReader {
public:
    ExpressionReader(Scanner& scanner, std::vector<Node>& nodes) : scanner_(scanner), nodes_(nodes) {}

    int read() { return read_operators(0); }
    /// An expression that must be a plain number.
    float read_number();
    /// One that must be a whole number in a range. `what` names it in a message.
    int read_whole_number(std::string_view what, int lowest, int highest);

    int add(Node node);
    /// Later expressions may use `name` for `node`.
    void define(const std::string& name, int node) { names_[name] = node; }
    bool defines(const std::string& name) const { return names_.contains(name); }
    static bool is_built_in(std::string_view name);

private:
    int read_operators(int least_precedence);
    int read_unary();
    int read_primary();
    int read_call(const std::string& name, std::size_t place);
    int read_rotation();
    /// The nodes of a function that the library composes of others.
    int formula(std::string_view function, int x, float epsilon);
    int row(reduction kind, int x) {
        return add({.kind = Node::Kind::row, .which = static_cast<int>(kind), .operands = {x}});
    }
    int look_up(const std::string& name, std::size_t place);
    int number(float value) { return add({.number = value}); }
    int operation(algorithm alg, std::vector<int> operands);
    int select(int condition, int x, int y) { return operation(algorithm::binary_select, {condition, x, y}); }

    Scanner& scanner_;
    std::vector<Node>& nodes_;
    std::map<std::string, int> names_;
    int depth_ = 0;
};

}  // namespace epifuse::bench
