// The rewriter on text alone. tests/python/test_ascendc.py compiles and runs what it makes.
#include "language/rewriter.hpp"

#include <gmock/gmock.h>

#include <algorithm>
#include <array>
#include <random>

#include "language/high_level.hpp"
#include "language/invocation.hpp"
#include "language/object_file.hpp"

namespace sunfleck::language {
namespace {

using testing::HasSubstr;
using testing::Not;

/// Without our namespace, and with no spaces.
std::string briefly(const std::string& source) {
    std::string text = rewrite(source).text;
    for (const std::string_view noise :
         {"::sunfleck::ascend::detail::", "Site::here(),", "Site::here()"}) {
        for (size_t at = text.find(noise); at != std::string::npos; at = text.find(noise, at)) {
            text.erase(at, noise.size());
        }
    }
    std::erase(text, ' ');
    return text;
}

std::string error_of(const std::string& source) {
    try {
        rewrite(source);
    } catch (const CompileError& error) {
        return error.what();
    }
    return "";
}

TEST(Rewriter, FindsTheWholeCallee) {
    for (const std::string callee :
         {"k", "::k", "a::b::k", "k<int>", "a<T>::template k<B<C<1>>,(1>2)>", "k<1<<3>", "k<N>=2>",
          "(*p)", "table[i+1]", "this->k", "s.pick(1)", "核函数"}) {
        std::string bare = callee;
        std::erase(bare, ' ');
        const std::string launch = " " + callee + "<<<8, 0, s>>>(x, {1, 2});";
        const std::string rewritten = "(LaunchConfiguration(8,0,s)," + bare + "(x,{1,2}));";
        for (const std::string before : {";", "if(x)", "else", "return", "{", "case1:"}) {
            EXPECT_EQ(briefly(before + launch), before + rewritten);
        }
    }
}

TEST(Rewriter, FindsTheEndOfTheNumbers) {
    for (const std::string numbers : {"n>>1", "n<m?n:m", "f<A<B<C>>>(1),0", "v[1>>0]",
                                      "X<Y>::n,nullptr,static_cast<void*>(s)", "1'000"}) {
        EXPECT_EQ(briefly("k<<<" + numbers + ">>>();"),
                  "(LaunchConfiguration(" + numbers + "),k());");
    }
    EXPECT_EQ(briefly("k << <1 >> > ();"), "(LaunchConfiguration(1),k());");
}

TEST(Rewriter, LeavesAloneWhatOnlyLooksLikeIt) {
    const std::string source =
        "\xef\xbb\xbf// k<<<1>>>(); __global__ 启动核函数 \\\r\n k<<<2>>>();\r\n"
        "/* k<<<1>>>() __mix__ */ auto s = \"k<<<1>>>(\\\") __global__\"; char c = '\"';\r\n"
        "auto r = R\"x(k<<<1>>>()\" )\n__global__ )x\"; int n = 1'0 << 2;\n"
        "#pragma k<<<1>>>()\nfriend S& operator<<<T>(S&, A<B<C<T>>>(x));\nint v = a[aicore]; void "
        "f() { printf(\"\"); exit(0); }\n";
    EXPECT_EQ(rewrite(source).text, source);
}

TEST(Rewriter, PassesOnEveryParameter) {
    EXPECT_THAT(
        briefly("__global__ void k(const A<B, 1 << 2>& a, int, unsigned long, ns::T, const T, T* "
                "__restrict__ p, int n = f(1, 2), "
                "[[maybe_unused]] int v[4], Ts... rest) {}"),
        testing::ContainsRegex("kUnstated,a(,sunfleck_argument_[0-9]+){4},p,n,v,rest\\.\\.\\.\\)"));
    EXPECT_THAT(briefly("__global__ void k(void) {}"), HasSubstr("kUnstated,)"));
    EXPECT_THAT(briefly("template <> __global__ void k<int>(int a) {}"),
                HasSubstr("staticvoidk(inta)"));
    EXPECT_EQ(briefly("extern \"C\" __global__ __aicore__ void k(int);"), "extern\"C\"voidk(int);");
}

TEST(Rewriter, ReadsWhichCoresAKernelNeeds) {
    const auto expect = [](const std::string& source, const std::string& shape, bool cube,
                           bool vector) {
        EXPECT_THAT(briefly(source), HasSubstr(shape)) << source;
        EXPECT_EQ(std::pair(rewrite(source).needs_cube, rewrite(source).needs_vector),
                  std::pair(cube, vector))
            << source;
    };
    expect("__vector__ __global__ void k() {}", "<0,1>", false, true);
    expect("__global__ void __cube__ k() {}", "<1,0>", true, false);
    expect("__global__ __mix__(1, N) __aicore__ void k() {}", "<1,N>", true, true);
    expect("__global__ __attribute__((aiv)) __attribute__((noinline)) void k() {}", "<0,1>", false,
           true);
    expect("template <int N> [[bisheng::core_ratio(1, N)]] __global__ void k() {}", "<1,N>", true,
           true);
    EXPECT_THROW(rewrite("[[bisheng::core_ratio()]] __global__ void k() {}"), CompileError);
    expect("__global__ __cube__ void k(); __global__ void k() {}", "<1,0>", true, false);
    expect("__global__ void k() { KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_MIX_AIC_1_1); }", "<1,1>",
           true, true);
    expect(
        "__global__ void j() { KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_AIV_ONLY); } __global__ void "
        "k() {}",
        "kUnstated", true, true);
    expect("inline [host, aicore] int f() {}", "inlineintf(){}", false, false);
}

TEST(Rewriter, GivesDeviceCodeTheCardsPrintfAndNothingOfTheHost) {
    EXPECT_EQ(
        briefly("__aicore__ void f() { printf(a); std::printf(b); AscendC::printf(c); "
                "log.printf(d); }"),
        "voidf(){::AscendC::printf(a);::AscendC::printf(b);AscendC::printf(c);log.printf(d);}");
    EXPECT_THAT(error_of("__aicore__ void operator()(int) { std::exit(0); }"),
                HasSubstr("cannot call exit"));
    EXPECT_THAT(error_of("__global__ void k() { x = rand(); }"), HasSubstr("cannot call rand"));
    EXPECT_THAT(error_of("__global__ void k() { thread_local int x; }"),
                HasSubstr("no thread_local"));
    EXPECT_EQ(error_of("__aicore__ int rand() {} __global__ void k() { rand(); pool.malloc(1); }"),
              "");
}

TEST(Rewriter, ErrorsNameTheUsersLine) {
    const std::string start = "# 1 \"a.h\"\n\n# 40 \"\\346\\240\\270 \\\"x\\\".asc\" 2\n\n";
    for (const auto& [source, words] : std::initializer_list<std::pair<std::string, std::string>>{
             {"k<<<1(x);", "lacks its '>>>'"},
             {"k<<<1>>>;", "lacks its '>>>'"},
             {"k<<<>>>();", "number of blocks"},
             {"= <<<1>>>();", "must follow the name"},
             {"k<<<1>>>(x", "no partner"},
             {"__global__ int x;", "function's name"},
             {"__global__ __mix__ void k() {}", "needs its arguments"},
             {"__global__ void k(void (*f)()) {}", "name its type first"},
             {"__global__ void k() { f(; }", "this '(' has no partner"},
             {"KERNEL_TASK_TYPE_DEFAULT(OTHER);", "no kernel type 'OTHER'"}}) {
        EXPECT_THAT(
            error_of(start + source),
            testing::AllOf(testing::StartsWith("核 \"x\".asc:41: error: "), HasSubstr(words)));
    }
}

TEST(Rewriter, DamagedTextKeepsItsLinesOrGetsAClearError) {
    const std::string whole =
        "# 1 \"a.asc\"\ntemplate <class T, int N>\n__global__ __mix__(1, 2) void k(A<T, N> a,\n "
        "int, T* p = {}) {\n"
        " KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_AIV_ONLY); printf(\"%d\", N);\n}\ninline [host, "
        "aicore] int f();\n"
        "void g() { if (x) ns::k<B<1>, 2><<<n >> 1,\n 0, s>>>(a,\n {}); }\n";
    constexpr std::array kPieces{"<<<",
                                 ">>>",
                                 "<",
                                 ">",
                                 "(",
                                 ")",
                                 "{",
                                 "}",
                                 "[",
                                 "]",
                                 "\"",
                                 "'",
                                 "R\"(",
                                 "/*",
                                 "//",
                                 "\\",
                                 "\r\n",
                                 "::",
                                 ",",
                                 " __global__ ",
                                 " __mix__",
                                 " operator",
                                 " __aicore__ ",
                                 "\n# 7 \"",
                                 "\n#",
                                 "...",
                                 "=",
                                 ";",
                                 " template "};
    std::mt19937 random(1);
    int refused = 0;
    for (int round = 0; round < 3000; ++round) {
        std::string text = whole;
        for (unsigned edits = 1 + random() % 4; edits > 0; --edits) {
            const size_t place = random() % (text.size() + 1);
            const unsigned kind = random() % 8;
            if (kind < 2) {
                text.erase(place, random() % (kind == 0 ? 6 : 300));
            } else {
                text.insert(place, kind == 2 ? std::string(1, static_cast<char>(random()))
                                             : kPieces[random() % kPieces.size()]);
            }
        }
        try {
            const std::string result = rewrite(text).text;
            ASSERT_EQ(std::count(result.begin(), result.end(), '\n'),
                      std::count(text.begin(), text.end(), '\n'))
                << text;
        } catch (const CompileError& error) {
            ASSERT_THAT(error.what(), testing::ContainsRegex(":[0-9]+: error: .{15}")) << text;
            ++refused;
        }
    }
    EXPECT_GT(refused, 300);
    EXPECT_LT(refused, 2700);
}

TEST(Rewriter, ListsTheDeviceFunctionsThatSourcesMayShare) {
    using testing::ElementsAre;
    const DeviceFunctions functions =
        rewrite(
            "__aicore__ int a(); inline __aicore__ int b(); __aicore__ inline int c() {} int d();"
            "struct S { __aicore__ void operator ()(); }; __aicore__ void S::e() {}"
            "__global__ __aicore__ void k() {}")
            .device_functions;
    EXPECT_THAT(functions.declared, ElementsAre("a", "operator()"));
    EXPECT_THAT(functions.defined, ElementsAre("e"));
}

TEST(Invocation, SortsItsWords) {
    const Invocation invocation({"-O1", "-I", "x", "-DA=1", "-o", "out", "a.asc", "-lascendcl",
                                 "-lm", "-MD", "-MF", "d", "b.o", "-mllvm",
                                 "-cce-aicore-record-overflow=true", "--cce-auto-sync=off", "-x",
                                 "asc", "c.txt"});
    EXPECT_EQ(invocation.compiler_flags, Words{"-O1"});
    EXPECT_EQ(invocation.preprocessor_flags, (Words{"-I", "x", "-DA=1"}));
    EXPECT_EQ(invocation.dependency_flags, (Words{"-MD", "-MF", "d"}));
    EXPECT_EQ(invocation.link_words, (Words{"a.asc", "-lm", "b.o", "c.txt"}));
    EXPECT_TRUE(invocation.sources.at(1).is_ascendc && !invocation.auto_sync &&
                invocation.refusal.empty());
    EXPECT_THAT(Invocation({"--npu-arch=dav-3510"}).refusal, HasSubstr("not the Atlas A2"));
    EXPECT_THAT(Invocation({"--cce-unheard-of"}).refusal, HasSubstr("--cce-unheard-of"));
    EXPECT_FALSE(Invocation({"missing.cpp", "-c"}).needs_driver());
}

TEST(HighLevel, ItsNamesAreExplainedInEitherCompilersErrors) {
    const std::string notes = explain_high_level_names(
        "a:1: error: no member named 'SoftMax' in namespace 'AscendC'\nb:2: error: ‘TCubeTiling’ "
        "does not name a type\n"
        "c:3: error: unknown type name 'MyTiling'\nd:4: note: 'Gelu' is here\n"
        "e:5: error: use of undeclared identifier 'GetUserWorkspace'\n");
    EXPECT_THAT(notes, HasSubstr("GetUserWorkspace is part of AscendC, but"));
    EXPECT_THAT(notes,
                testing::AllOf(HasSubstr("SoftMax belongs"), HasSubstr("TCubeTiling belongs"),
                               Not(HasSubstr("MyTiling")), Not(HasSubstr("Gelu"))));
}

TEST(ObjectFile, OtherBytesAreRefused) {
    for (std::string bytes : {std::string(), std::string("BC\xc0\xde"),
                              "\x7f"
                              "ELF\2" +
                                  std::string(100, '\x7f')}) {
        EXPECT_THROW(complete_records(bytes, 0, "work"), CompileError);
    }
}

}  // namespace
}  // namespace sunfleck::language
