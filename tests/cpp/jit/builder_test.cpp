#include "jit/builder.hpp"

#include <fmt/format.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <unistd.h>

#include "base/os/files.hpp"
#include "base/os/process.hpp"
#include "blackhole/chip/cpu_model.hpp"
#include "jit/build_id.hpp"
#include "jit/errors.hpp"
#include "jit/library.hpp"

namespace sunfleck::jit {
namespace {

namespace fs = std::filesystem;

class BuilderTest : public testing::Test {
protected:
    BuilderTest() {
        fs::create_directories(folder);
        os::write_file(folder / "value.h", "constexpr int kValue = 1;\r\n");
        os::write_file(recipe.source,
                       "\xEF\xBB\xBF#include \"value.h\"\r\nint calls;\r\nextern \"C\" "
                       "[[gnu::visibility(\"default\")]] int next() { return kValue + calls++; }");
    }
    ~BuilderTest() override { fs::remove_all(folder); }

    std::vector<fs::path> entries() const {
        std::vector<fs::path> files;
        for (const auto& entry : fs::recursive_directory_iterator(folder / "cache")) {
            if (entry.is_regular_file()) {
                files.push_back(entry);
            }
        }
        return files;
    }

    const fs::path folder = fs::temp_directory_path() / ("é $x #" + std::to_string(getpid()));
    const Recipe recipe{.source = folder / "a kernel.cpp"};
    const BuilderOptions options{.cache = folder / "cache"};
};

int next_of(const Library& library) { return library.symbol<int()>("next")(); }

TEST_F(BuilderTest, TheCacheFollowsIncludesAndRepairsDamage) {
    const Builder builder(options);
    EXPECT_FALSE(builder.build(recipe).from_cache);
    EXPECT_TRUE(builder.build(recipe).from_cache);

    os::write_file(folder / "value.h", "constexpr int kValue = 2;");
    EXPECT_EQ(next_of(Library(builder.build(recipe))), 2);

    ASSERT_EQ(entries().size(), 1U);
    std::string entry = *os::read_file(entries()[0]);
    entry[entry.size() / 2] ^= 1;
    os::write_file(entries()[0], entry);
    EXPECT_FALSE(builder.build(recipe).from_cache);
    EXPECT_EQ(fs::status(entries()[0].parent_path()).permissions(), fs::perms::owner_all);
}

TEST_F(BuilderTest, EachCopyHasItsOwnGlobals) {
    const Binary binary = Builder(options).build(recipe);
    const Library first(binary);
    const Library second(binary);
    EXPECT_EQ(next_of(first), 1);
    EXPECT_EQ(next_of(first), 2);
    EXPECT_EQ(next_of(second), 1);
}

TEST_F(BuilderTest, TheLeastRecentlyUsedEntriesGoAboveTheLimit) {
    const Cache cache(options.cache, 2500);
    const Binary binary{.image = std::make_shared<const std::string>(1000, 'x')};
    cache.store("used", binary, {});
    cache.store("unused", binary, {});
    for (const fs::path& entry : entries()) {
        fs::last_write_time(entry, fs::file_time_type::clock::now() - std::chrono::hours(1));
    }
    EXPECT_TRUE(cache.find("used"));
    cache.store("new", binary, {});
    EXPECT_TRUE(cache.find("used") && cache.find("new"));
    EXPECT_FALSE(cache.find("unused"));
}

TEST_F(BuilderTest, TheCpuModelSetsTheDialectAndIsPartOfTheKey) {
    CpuModel wide = blackhole::kTensixCpu;
    wide.pointer_bits = 64;
    wide.float_divide_cycles = 20;
    const Builder builder(options);
    const std::string narrows = "unsigned f(char* p) { return (unsigned)p; }";
    const std::string divides = "float f(float a, float b) { return a / b; }";
    EXPECT_NO_THROW(builder.build({.prelude = narrows, .metered_as = blackhole::kTensixCpu}));
    EXPECT_THROW(builder.build({.prelude = narrows, .metered_as = wide}), BuildError);
    EXPECT_NO_THROW(builder.build({.prelude = divides, .metered_as = wide}));
    EXPECT_TRUE(builder.build({.prelude = divides, .metered_as = wide}).from_cache);
    wide.float_divide_cycles.reset();
    EXPECT_THROW(builder.build({.prelude = divides, .metered_as = wide}), InstructionError);
}

TEST(BuildId, IsTheOneThatReadelfShows) {
    std::string hex;
    for (const char byte : own_build_id()) {
        hex += fmt::format("{:02x}", static_cast<unsigned char>(byte));
    }
    const std::string program = fs::read_symlink("/proc/self/exe");
    EXPECT_THAT(os::run_process({os::find_program("readelf").value(), "-n", program}).output,
                testing::HasSubstr(fmt::format("Build ID: {}\n", hex)));
}

TEST_F(BuilderTest, FailuresNameTheirCause) {
    using testing::HasSubstr;
    using testing::ThrowsMessage;
    EXPECT_THAT([&] { Builder(options).build({.prelude = "int x = missing_name;"}); },
                ThrowsMessage<BuildError>(HasSubstr("missing_name")));
    EXPECT_THAT([] { Builder({.compiler = "no-such-compiler"}); },
                ThrowsMessage<BuildError>(HasSubstr("no C++ compiler")));
    EXPECT_THAT([&] { Builder({.cache = recipe.source}); },
                ThrowsMessage<CacheError>(HasSubstr("SUNFLECK_CACHE")));
}

}  // namespace
}  // namespace sunfleck::jit
