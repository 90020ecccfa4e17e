#include "io/files.hpp"
#include "support/backends.hpp"

#include <weft/io.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <string>
#include <utility>
#include <vector>

using namespace test;

namespace {

template <class T = double>
wf::Tensor<T> table_in(const std::string& contents, const wf::LoadTextOptions& options = {}) {
    return wf::load_text<T>(Folder().holding(contents), options);
}

template <class T = double>
std::string table_refusal(const std::string& contents, const wf::LoadTextOptions& options = {}) {
    return cause_of([&] { return table_in<T>(contents, options); });
}

Array column_of(std::vector<Real> values) {
    const Dims shape{std::ssize(values), 1};
    return {shape, std::move(values)};
}

constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

} // namespace

TEST_CASE("tables from NumPy and in the dialects of spreadsheets give the same numbers") {
    for (const std::string name :
         {"numpy.txt", "aligned.txt", "titled.csv", "german.csv", "unicode.txt", "quoted.csv"}) {
        INFO(name);
        const Path path = fixture("tables/" + name);
        CHECK_ELEMENTS(wf::load_text<float>(path), Array({2, 3}, {1, -2.5, 1000, 0.125, 0, 3e6}));
        if (name != "aligned.txt")
            CHECK_ELEMENTS(wf::load_text<float>(path, {.columns = {"z", 0}}), Array({2, 2}, {1000, 1, 3e6, 0.125}));
    }
}

TEST_CASE("the layout around a table does not change its numbers") {
    for (const char* contents :
         {"1.5,2\n3,4", "1,5;2\r\n\r\n3;4\r\n\x1a", "1,5\t2\n3\t4\n", "1.5|2\n3|4", " 1.5 ,\t2\n3, \"4\" ",
          "1,5 2\n3\t 4 ", "sep=;\n1,5;2\n3;4", "x,y\nm,m/s2\n1.5,2\n# a note\n3,4", "#,y\n1.5,2\n3,4",
          "true,inf2\n1.5,2\n3,4", "A \"title\"; of; sorts,,,\n,,,\n,x,y,\n,1.5,2,\n,,,\n,3,4,\n",
          "\"A stray quote\n1.5,2\n3,4", "Run 3 of 12\n2024-05-01\nx y\n1.5 2\n3 4",
          "Title\nSensor 1,PM2.5\n1.5,2\n3,4,\n", "温度1,温度2\n1.5,2\n3,4"}) {
        INFO(contents);
        CHECK_ELEMENTS(table_in(contents), Array({2, 2}, {1.5, 2, 3, 4}));
    }
    CHECK_ELEMENTS(table_in(std::string("\xfe\xff\0001\0\t\0002", 8)), Array({1, 2}, {1, 2}));
    CHECK_ELEMENTS(table_in("ch 1,ch 2\nnan,nan\n"), Array({1, 2}, {not_a_number, not_a_number}));
    CHECK_ELEMENTS(table_in("Run 3\nSpeed in m/s\n1.5\n\n2\n"), column_of({1.5, 2}));
}

TEST_CASE("numbers are read as programs and spreadsheets spell them") {
    constexpr Real endless = std::numeric_limits<Real>::infinity();
    CHECK_ELEMENTS(table_in("+1\n.5\n2.\n-0\n1E+3\n1.5D-1\n−7\nTRUE\nfalse\n-Infinity\nNaN\n1e-999\n5e-324\n1'234.5"),
                   column_of({1, 0.5, 2, -0.0, 1000, 0.15, -7, 1, 0, -endless, not_a_number, 0, 5e-324, 1234.5}));
    CHECK_ELEMENTS(table_in("1.234;1 234,5;1\u202f000\u202f000;1,5E-03"), Array({1, 4}, {1234, 1234.5, 1e6, 0.0015}));
    // Through a double, this would round to 1.
    CHECK(table_in<float>("1.00000005960464477539062500001")(0, 0) == 1 + 0x1p-23F);

    CHECK_ELEMENTS(table_in<std::int64_t>("-9223372036854775808\n9007199254740993\n1.200e+02\n-0.0"),
                   column_of({std::numeric_limits<std::int64_t>::min(), 9007199254740993, 120, 0}));
    for (const std::string cell : {"256", "-1", "1.5", "nan", "1e99999999999999999999"})
        CHECK(table_refusal<std::uint8_t>("255\n" + cell) == "line 2, column 0: \"" + cell + "\" does not fit uint8");
    CHECK(table_refusal<float>("1e39") == R"(line 1, column 0: "1e39" does not fit float)");
    CHECK(table_refusal<wf::half>("65520") == R"(line 1, column 0: "65520" does not fit half)");
    CHECK(table_refusal<bool>("1\n2") == R"(line 2, column 0: "2" does not fit bool)");
}

TEST_CASE("what is ambiguous is refused with its line, and an option settles it") {
    CHECK(table_refusal("x\n3\n1,5") == "line 3: \"1,5\" may be two numbers, or one with a decimal comma; set "
                                        "delimiter to ',' for two, or decimal to ',' for one");
    CHECK(contains(table_refusal("1,5\n2,5"), "line 1: \"1,5\" may be two numbers"));
    CHECK(contains(table_refusal<std::int64_t>("1,00\n2,00"), "may be two numbers"));
    CHECK_ELEMENTS(table_in("1,5\n2,5", {.decimal = ','}), column_of({1.5, 2.5}));
    const Array pairs({2, 2}, {1, 5, 2, 5});
    CHECK_ELEMENTS(table_in("1,5\n2,5", {.delimiter = ','}), pairs);
    CHECK_ELEMENTS(table_in("x,y\n1,5\n2,5"), pairs);
    CHECK_ELEMENTS(table_in<std::int64_t>("1,5\n2,5"), pairs);

    CHECK(table_refusal("1;2\n1.234;5") == "line 2: \"1.234\" may have a decimal mark or a thousands separator, and no "
                                           "other number tells which; set decimal to '.' or ','");
    CHECK(contains(table_refusal("\"1,234\",5"), "may have a decimal mark"));
    CHECK_ELEMENTS(table_in("1.234;5", {.decimal = ','}), Array({1, 2}, {1234, 5}));
    CHECK_ELEMENTS(table_in("1.234;5", {.decimal = '.'}), Array({1, 2}, {1.234, 5}));
    CHECK_ELEMENTS(table_in("1.234;0.125"), Array({1, 2}, {1.234, 0.125}));
    CHECK_ELEMENTS(table_in("1.234,5.678"), Array({1, 2}, {1.234, 5.678}));
    CHECK(table_refusal("1,5;2\n3;4.5") ==
          R"(line 2, column 1: "4.5" does not have the decimal comma that line 1 has)");
}

TEST_CASE("no row is lost or misread in silence") {
    for (const auto& [contents, cause] : {
             std::pair{"x,\"y\ny\"\r\n1,2\r\n3,abc", R"(line 4, column 1 ("y\ny"): "abc" is not a number)"},
             {"1,2,x\n3,4,5", R"(line 1, column 2: "x" is not a number)"},
             {"id,2023,2024\n1,2,3", "if the line is a title or a header, set skip_lines to 1"},
             {"5%,6%\n1,2", R"("5%")"},
             {"€5\n6", R"(line 1, column 0: "€5" is not a number)"},
             {"x\nabout 5\n6", R"(line 2, column 0 ("x"): "about 5" is not a number)"},
             {"x\n５\n6", "line 2, column 0"},
             {"1,x,3\nnote\n4,5,6", "line 2 has 1 cell"},
             {"1,2,3\n#DIV/0!,5,6", R"(line 2, column 0: "#DIV/0!" is a missing value)"},
             {"1,2,3\n####,5,6", R"(line 2: "####,5,6" may be a comment or a row)"},
             {"x,y,z\n1,2,\n3,4,", R"(line 2, column 2 ("z"): an empty cell is a missing value)"},
             {"1,2,3\n4,5", "line 2 has 2 cells, but the table that starts on line 1 has 3"},
             {"1,2,3\n4,5,6,7", "line 2 has 4 cells"},
             {"100 200\n5", R"("100 200" is not a number)"},
             {"x,y\n1,5,2,5", "line 1 names 2 columns, but line 2 has 4"},
             {"Title\nx,y\n", "it has no row of numbers"},
             {"Entry not found", "it has no row of numbers"},
             {"version https://git-lfs.github.com/spec/v1\nsize 46\n", "it is a Git LFS pointer"},
             {"temp\nERR\nERR\n21.5\n22.5", R"(line 2, column 0 ("temp"): "ERR" is not a number)"},
             {"Air temperature\nERR\n21.5", "line 2, column 0"},
             {"air temp\nOVER\n21.5", "line 2, column 0"},
             {"air temp\nno data\n21.5", "line 2, column 0"},
             {"x,y\n(null),(null)\n1.5,2", "line 2, column 0"},
             {"temp\n[error]\n21.5", "line 2, column 0"},
             {"temp\n\nERR\n21.5", "line 3, column 0"},
             {"time (s) depth (m)\nERR ERR\n1 2", "line 2, column 0"},
             {"x y\nno signal\n1 2", "line 2, column 0"},
             {"x,y\nsensor not ready\n1.5,2", "the table that starts on line 2"},
             {"x,y\n1.5,2.0\n,\n3.5,4.0", "line 3 may be spacing or missing values; set skip_blank_rows"},
             {"x,y\n1.5,2.0\n,\n", "line 3 may be spacing"},
             {"x\n\"\"\n1.5", R"(line 2, column 0 ("x"): an empty cell is a missing value)"},
             {"\"NA\",\"NA\"\n1.5,2.5", R"(line 1, column 0: "NA" is a missing value)"},
             {"0,1,2\n0.5,1.5,2.0", "may be a header or data; if it is data, set header_lines to 0"},
             {"Price, EUR\n1,5\n2,5", R"(line 2: "1,5" may be two numbers)"},
         }) {
        const std::string refusal = table_refusal(contents);
        INFO(refusal);
        CHECK(contains(refusal, cause));
    }
    CHECK(contains(table_refusal(std::string("1\n2\0", 4)), "line 2 has a zero byte"));

    const std::string log = "t,v\nmon,ERR\n\ntue,ERR\nwed,5.5";
    CHECK(contains(table_refusal(log, {.columns = {1}}), R"(line 2, column 1 ("v"): "ERR" is not a number)"));
    CHECK(contains(table_refusal(log, {.columns = {"v"}}), "set skip_lines to 2, or header_lines to 2"));
    CHECK_ELEMENTS(table_in(log, {.columns = {"v"}, .header_lines = 4}), column_of({5.5}));
    CHECK(contains(table_refusal("2024-01-01T00:00Z,ERR\n2024-01-02T00:00Z,5", {.columns = {1}}), "line 1, column 1"));
    CHECK(contains(table_refusal("1,2\nx,y\n5,6", {.columns = {"x"}}), "line 1 has numbers above the header"));
}

TEST_CASE("a header of numbers is not read as data") {
    const Array numbers({2, 2}, {1.5, 2, 3.5, 4.5});
    for (const char* contents :
         {"2023,2024\n1.5,2.0\n3.5,4.5", "id,\"7\"\n1.5,2\n3.5,4.5", "\"1.5\",\"2\"\n\"3.5\",\"4.5\""})
        CHECK_ELEMENTS(table_in(contents), numbers);
    // As pandas writes a frame with its index, and with or without a name for that.
    for (const char* contents :
         {",0,1\n0,1.5,2\n1,3.5,4.5", "t,10,20\n0,1.5,2\n1,3.5,4.5", "name,2023,2024\na,1.5,2\nb,3.5,4.5"}) {
        CHECK(contains(table_refusal(contents, {.columns = {1, 2}}), "may be a header or data"));
        CHECK_ELEMENTS(table_in(contents, {.columns = {1, 2}, .header_lines = 1}), numbers);
    }
    CHECK(contains(table_refusal(",0,1\n0,1.5,\n1,3.5,4.5", {.missing = -1}), "set skip_lines to 1"));
    CHECK_ELEMENTS(table_in("0,1\n0.5,1.5", {.header_lines = 0}), Array({2, 2}, {0, 1, 0.5, 1.5}));
    CHECK_ELEMENTS(table_in(",2.0\n3.5,4.0", {.missing = -1}), Array({2, 2}, {-1, 2, 3.5, 4}));
}

TEST_CASE("a row of missing values is a row") {
    CHECK_ELEMENTS(table_in("x,y\n,\n1.5,2\n,\n\n#N/A,NA\n", {.missing = -1}),
                   Array({4, 2}, {-1, -1, 1.5, 2, -1, -1, -1, -1}));
    CHECK_ELEMENTS(table_in("x\n\"\"\n1.5\n\"\"\n", {.missing = -1}), column_of({-1, 1.5, -1}));
    CHECK_ELEMENTS(table_in("1.5,2.0\n,\n", {.missing = -1, .skip_blank_rows = false}),
                   Array({2, 2}, {1.5, 2, -1, -1}));
    CHECK_ELEMENTS(table_in("0,1\n5.5,\n", {.missing = -1, .header_lines = 1}), Array({1, 2}, {5.5, -1}));
    CHECK(contains(table_refusal("x,y\n1,2\n,\n", {.missing = -1}), "line 3 may be spacing"));
    CHECK(contains(table_refusal("x\n1\n\n3\n", {.missing = -1}), "line 3 may be spacing"));
    CHECK_ELEMENTS(table_in("x\n1\n\n3\n", {.missing = -1, .skip_blank_rows = false}), column_of({1, -1, 3}));
    CHECK_ELEMENTS(table_in("x\n1\n\n3\n", {.missing = -1, .skip_blank_rows = true}), column_of({1, 3}));
}

TEST_CASE("an encoding is named by an option or by a byte order mark") {
    const std::string western = "Zeit;H\xf6he\n1;2,5\n";
    CHECK_ELEMENTS(table_in(western), Array({1, 2}, {1, 2.5}));
    CHECK(contains(table_refusal(western, {.columns = {"Höhe"}}), R"(set encoding, such as to "Windows-1252")"));
    CHECK_ELEMENTS(table_in(western, {.columns = {"Höhe"}, .encoding = "Windows-1252"}), column_of({2.5}));
    CHECK_ELEMENTS(table_in(std::string("7\0", 2), {.encoding = "UTF-16LE"}), column_of({7}));
    CHECK_ELEMENTS(table_in(std::string("\xff\xfe\0\0007\0\0\0", 8)), column_of({7}));
    CHECK(table_refusal(std::string("\xff\xfe\n\0007", 5)) == "line 2 is not valid UTF-16");
    CHECK_THROWS_AS(table_in("1", {.encoding = "no such encoding"}), wf::ValueError);
}

TEST_CASE("the tables that release 0.1 saved load whole") {
    for (const std::string name :
         {"comma.csv", "comma_decimal_comma.csv", "semicolon.csv", "space.txt", "bar.txt", "tab.txt"}) {
        INFO(name);
        // The names in these two are also numbers or missing values, and have no quotes.
        wf::LoadTextOptions options;
        if (name == "semicolon.csv" || name == "tab.txt")
            options.skip_lines = 1;
        CHECK_ELEMENTS(wf::load_text<float>(fixture("released/" + name), options),
                       Array({2, 2}, {1.125, -2, 1e20F, 0.5}));
    }
    CHECK_ELEMENTS(wf::load_text<std::int64_t>(fixture("released/integers.csv")), Array({2, 2}, {1, 2, 3, 456}));
    // Other programs write the same bytes with another meaning, so these need the option that their errors name.
    CHECK(contains(table_refusal("x, y\n1,2\n3,4\n"), "set delimiter to ','"));
    CHECK_ELEMENTS(table_in("x, y\n1,2\n3,4\n", {.delimiter = ','}), Array({2, 2}, {1, 2, 3, 4}));
    for (const char* contents : {"\"\"\n1\n2\n", "\"\"\n1.0\n2.0\n", "0\n1.0\n2.0\n"}) {
        CHECK(contains(table_refusal(contents), "header_lines to 1"));
        CHECK_ELEMENTS(table_in(contents, {.header_lines = 1}), column_of({1, 2}));
    }
    CHECK(table_in("x;y\n").shape() == wf::Shape{0, 2});
    CHECK(table_in("").shape() == wf::Shape{0, 0});
}

TEST_CASE("a saved table loads without options, whatever its names") {
    const Folder folder;
    const Path path = folder / "a.csv";
    const std::vector<std::vector<std::string>> headers{{},
                                                        {"2023", "2024"},
                                                        {"0", "1"},
                                                        {"id", "0.5"},
                                                        {"NA", ""},
                                                        {"nan", "true"},
                                                        {"Price, EUR", " a;b"},
                                                        {"#1", "50%"},
                                                        {"", "x"},
                                                        {"two\nlines", "a \"b\""}};
    for (std::vector<std::string> header : headers) {
        for (const Array& values : {Array({2, 2}, {1, 234, 0, 1}), column_of({1, 2})}) {
            header.resize(std::min(header.size(), static_cast<std::size_t>(values.shape[1])));
            for (const char delimiter : {',', ';', '\t', ' ', '|'}) {
                for (const int kind : {0, 1, 2}) {
                    const wf::SaveTextOptions options{delimiter, kind == 2 ? ',' : '.', header};
                    if (kind == 0)
                        wf::save_text(path, tensor<std::int16_t>(values), options);
                    else
                        wf::save_text(path, tensor<float>(values), options);
                    INFO(bytes_of(path));
                    CHECK_ELEMENTS(wf::load_text<double>(path), values);
                }
            }
        }
    }
}

TEST_CASE("a row that starts with # is not lost as a comment") {
    const std::string orders = "id,x\n#1,2.5\n7,3.5\n#ff0,4.5\n";
    CHECK(table_refusal(orders, {.columns = {"x"}}) ==
          "line 2: \"#1,2.5\" may be a comment or a row; set comments to true to leave it out, or false to read it");
    CHECK_ELEMENTS(table_in(orders, {.columns = {"x"}, .comments = false}), column_of({2.5, 3.5, 4.5}));
    CHECK_ELEMENTS(table_in(orders, {.columns = {"x"}, .comments = true}), column_of({3.5}));
    CHECK(contains(table_refusal("id;x\n#1;2\n#2;3"), "set comments to false"));
    CHECK_ELEMENTS(table_in("id;x\n#1;2\n#2;3", {.columns = {1}, .comments = false}), column_of({2, 3}));
    for (const char* contents : {"a\tb\n1\t2\n####\t4\n5\t6", "a;b\n1;2\n#YOK;4"})
        CHECK(contains(table_refusal(contents), "may be a comment or a row"));

    const Array row({1, 2}, {1.5, 2});
    for (const char* contents : {"#rate,50\nx,y\n1.5,2", "#x,y\n1.5,2\n# 3,4\n#\n#end", "1.5 2\n#3 4"})
        CHECK_ELEMENTS(table_in(contents), row);
    CHECK_ELEMENTS(table_in("1.5,2\n#3,4", {.max_rows = 1}), row);
    CHECK_ELEMENTS(table_in("x\n#Н/Д\n#I/T\n#N/A\nErr:502\n1", {.missing = 0}), column_of({0, 0, 0, 0, 1}));
}

TEST_CASE("options choose the rows and columns, and fill what is missing") {
    const std::string report =
        "date,name,2023,\"a \"\"b\"\"\"\n2024-01-02,\"Lee, Ann\",1,2\n2024-01-03,Bob,3,4\nTotal,,4,6\n";
    const Array numbers({2, 2}, {1, 2, 3, 4});
    CHECK_ELEMENTS(table_in(report, {.max_rows = 2, .columns = {"2023", "a \"b\""}}), numbers);
    CHECK_ELEMENTS(table_in(report, {.skip_lines = 1, .max_rows = 2, .columns = {2, 3}}), numbers);
    CHECK_ELEMENTS(table_in(report, {.max_rows = 9, .columns = {"2023"}}), column_of({1, 3, 4}));
    CHECK(contains(table_refusal(report, {.columns = {"2023"}}), "line 4 seems to be a total"));
    CHECK(contains(table_refusal(";;x\n;a;1\n;b;2\n;Total :;3", {.columns = {"x"}}), "line 4 seems to be a total"));
    CHECK(table_refusal(report, {.columns = {"Name"}}) == R"(no line has a column named exactly "Name")");
    CHECK(contains(table_refusal("x,x\n1,2", {.columns = {"x"}}), R"(line 1 has 2 columns named "x")"));
    CHECK(contains(table_refusal("1;2", {.columns = {2}}), "line 1 has no column 2"));
    CHECK(contains(table_refusal("id,x\n1,unknown\n2,3", {.columns = {1}}), R"("unknown" is not a number)"));

    CHECK_THROWS_AS(table_in<float>("1", {.missing = 1e300}), wf::ValueError);
    CHECK(table_in<std::int64_t>("NA\n1", {.missing = -0x1p63})(0, 0) == std::numeric_limits<std::int64_t>::min());
    CHECK_ERROR(wf::ValueError, "load_text: missing is nan, which does not fit int64",
                table_in<std::int64_t>("1", {.missing = not_a_number}));
    for (const wf::LoadTextOptions& options : {wf::LoadTextOptions{.delimiter = 'x'},
                                               {.decimal = ';'},
                                               {.skip_lines = -1},
                                               {.max_rows = 0},
                                               {.header_lines = -1},
                                               {.columns = {-1}}})
        CHECK_THROWS_AS(table_in("1", options), wf::ValueError);
}

BACKEND_TEST_CASE("a saved table has the fewest digits, and loads back exactly in every dialect") {
    const Folder folder;
    const Path path = folder / "a.csv";
    const wf::Tensor<float, B> table = {{0.1F, -2}, {1.125F, 1e20F}};
    wf::save_text(path, table, {.header = {"x", "a \"b\", c"}});
    CHECK(bytes_of(path) == "x,\"a \"\"b\"\", c\"\n0.1,-2.0\n1.125,1.0e+20\n");
    wf::save_text(path, tensor<std::int8_t>(list({-128, 65})));
    CHECK(bytes_of(path) == "-128\n65\n");

    for (const Array& values : {Array({1, 2}, {1, 2}), Array({2, 2}, {1.125, 2.375, -9.625, 1.125}),
                                Array({1, 3}, {0x1p-149, not_a_number, 0x1.fffffep127})}) {
        for (const char delimiter : {',', ';', '\t', ' ', '|'}) {
            for (const char decimal : {'.', ','}) {
                wf::save_text(path, tensor<float, B>(values), {.delimiter = delimiter, .decimal = decimal});
                INFO(bytes_of(path));
                CHECK_ELEMENTS((wf::load_text<float, B>(path)), values);
            }
        }
    }
    CHECK_THROWS_AS(wf::save_text(path, table, {.header = {"x"}}), wf::ShapeError);
    CHECK_THROWS_AS(wf::save_text(path, wf::empty<float>({1, 1, 1})), wf::ShapeError);
    CHECK_THROWS_AS(wf::save_text(path, table, {.delimiter = '.'}), wf::ValueError);
    CHECK(cause_without_room([&] { wf::save_text(path, tensor<float>(iota({100}))); }) == "File too large");
}
