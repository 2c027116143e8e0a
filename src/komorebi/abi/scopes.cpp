#include "komorebi/abi/scopes.hpp"

namespace sunfleck::detail {

std::string Scopes::open(const std::string& outer, const std::string& name) {
    return entries_.try_emplace(outer + "::" + name).first->first;
}

void Scopes::declare(const std::string& scope, const std::string& name, Value value) {
    Value& known = entries_.try_emplace(scope + "::" + name, value).first->second;
    known = known == value ? value : std::nullopt;
}

void Scopes::share(const std::string& scope, const std::string& other) {
    shared_.emplace(scope, other);
}

std::optional<std::string> Scopes::member(const std::string& scope, const std::string& name,
                                          std::set<std::string>& visited) const {
    if (const std::string path = scope + "::" + name; entries_.contains(path)) {
        return path;
    }
    std::optional<std::string> found;
    if (visited.insert(scope).second) {
        for (auto [next, end] = shared_.equal_range(scope); next != end && !found; ++next) {
            found = member(next->second, name, visited);
        }
    }
    return found;
}

std::optional<std::string> Scopes::resolve(std::string scope, const std::string& name) const {
    std::set<std::string> visited;
    if (const size_t last = name.rfind("::"); last != std::string::npos) {
        const std::optional<std::string> outer =
            last == 0 ? std::optional<std::string>("") : resolve(scope, name.substr(0, last));
        return outer ? member(*outer, name.substr(last + 2), visited) : std::nullopt;
    }
    for (;; scope.resize(scope.rfind("::"))) {
        if (std::optional<std::string> found = member(scope, name, visited);
            found || scope.empty()) {
            return found;
        }
    }
}

Scopes::Value Scopes::value_at(const std::string& path) const {
    const auto found = entries_.find(path);
    return found != entries_.end() ? found->second : std::nullopt;
}

}  // namespace sunfleck::detail
