// The constants of namespaces, structs and enums, looked up as C++ does.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>

namespace sunfleck::detail {

/// A scope is written as its path, such as "::a::b". The outermost is "".
class Scopes {
public:
    /// Nothing for a name that has been declared, but whose value could not be read.
    using Value = std::optional<uint32_t>;

    /// Returns its path.
    std::string open(const std::string& outer, const std::string& name);
    /// A name that gets two different values has none.
    void declare(const std::string& scope, const std::string& name, Value value);
    /// Lets `scope` see the names of another, as `using namespace` and a base class do.
    void share(const std::string& scope, const std::string& other);

    /// What a name such as "b::kBase" means in `scope`: the path of a constant or of a scope.
    std::optional<std::string> resolve(std::string scope, const std::string& name) const;
    Value value_at(const std::string& path) const;

private:
    std::optional<std::string> member(const std::string& scope, const std::string& name,
                                      std::set<std::string>& visited) const;

    std::map<std::string, Value> entries_;
    std::multimap<std::string, std::string> shared_;
};

}  // namespace sunfleck::detail
