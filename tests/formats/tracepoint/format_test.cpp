#include "kernel_abi/tracepoint_format.hpp"

#include <gtest/gtest.h>

#include "formats/tracepoint/byte_writer.hpp"
#include "formats/tracepoint/decoder.hpp"
#include "formats/tracepoint/printk.hpp"

namespace braid::tracepoint {
namespace {

using Meaning = kernel_abi::FieldFormat::Meaning;
using Shape = kernel_abi::FieldFormat::Shape;

TEST(TracepointFormat, ReadsEveryKindOfDeclaration) {
    const struct {
        std::string declaration;
        unsigned size;
        std::string print_format;
        Shape shape;
        unsigned element_size;
        Meaning meaning;
    } cases[] = {
        {"unsigned long x", 4, "\"%lu\", REC->x", Shape::scalar, 4, Meaning::number},
        {"unsigned long x", 4, "\"100%% %*d %08lx\", 2, f(1, 2), (long)REC->x", Shape::scalar, 4,
         Meaning::hexadecimal},
        {"void *x", 4, "\"%pS\", REC->x", Shape::scalar, 4, Meaning::code_address},
        {"const char * x", 4, "\"%s\", REC->x", Shape::scalar, 4, Meaning::string_address},
        {"char x[TASK_COMM_LEN]", 16, "", Shape::array, 1, Meaning::text},
        {"char x[6]", 6, "\"%pM\", REC->x", Shape::array, 1, Meaning::hexadecimal},
        {"unsigned char x[8]", 8, "\"%s\", REC->x", Shape::array, 1, Meaning::text},
        {"__u8 x[sizeof(struct in6_addr)]", 16, "", Shape::array, 1, Meaning::number},
        {"unsigned long x[6]", 24, "", Shape::array, 4, Meaning::number},
        {"sector_t x[2]", 16, "", Shape::array, 8, Meaning::number},
        {"struct point x", 12, "", Shape::array, 1, Meaning::number},
        {"u32 x", 0, "", Shape::trailing, 4, Meaning::number},
        {"__data_loc char[] x", 4, "\"%s\", __get_str(x)", Shape::dynamic, 1, Meaning::text},
        {"__data_loc char[] x", 4, "\"%s\", __print_hex(__get_dynamic_array(x), 2)", Shape::dynamic, 1,
         Meaning::hexadecimal},
        {"__data_loc cpumask_t x", 4, "", Shape::dynamic, 4, Meaning::number},
        {"__rel_loc u16[] x", 4, "", Shape::relative, 2, Meaning::number},
        {"int x", 4, "\"%s\", ({ typeof(REC->x) *_p = __builtin_next(\"%, \\\"", Shape::scalar, 4,
         Meaning::number},
    };
    for (const auto& wanted : cases) {
        const auto text = "name: e\nID: 7\nformat:\n\tfield:" + wanted.declaration +
                          ";\toffset:8;\tsize:" + std::to_string(wanted.size) +
                          ";\tsigned:0;\n\nprint fmt: " + wanted.print_format + "\n";
        SCOPED_TRACE(text);
        const auto format = kernel_abi::parse_format("s", text, 4);
        const kernel_abi::FieldFormat* field = format ? format->find("x") : nullptr;
        ASSERT_TRUE(field);
        EXPECT_EQ(field->offset, 8U);
        EXPECT_EQ(field->shape, wanted.shape);
        EXPECT_EQ(field->element_size, wanted.element_size);
        EXPECT_EQ(field->meaning, wanted.meaning);
    }
}

TEST(TracepointFormat, TakesTheSignFromTheTypeInOldKernels) {
    const auto fields = kernel_abi::parse_fields(
        "field:int a;\toffset:0;\tsize:4;\r\nfield:u32 b;\toffset:4;\tsize:4;\r\n", 8);
    ASSERT_EQ(fields.size(), 2U);
    EXPECT_TRUE(fields[0].is_signed);
    EXPECT_FALSE(fields[1].is_signed);
}

TEST(Printk, UnpacksNarrowArgumentsAndShowsMissingOnes) {
    kernel_abi::TracingData data;
    data.order = std::endian::big;
    const auto arguments =
        test::ByteWriter({data.order}).u8('x').align(2).u16(-2).string("1.2.3.4").u64(0x1234).bytes();
    EXPECT_EQ(format_printk("%c %hd %pI4 %pS %d", as_bytes(arguments), data,
                            [](std::uint64_t) { return CodePlace{"f", 16}; }),
              "x -2 1.2.3.4 f+0x10 %d");
}

TEST(TracepointDecoder, KeepsFieldsOfOneNameApart) {
    const auto format = kernel_abi::parse_format(
        "syscalls", "name: submit\nID: 1\nfield:int nr;offset:8;size:4;\nfield:long nr;offset:16;size:8;\n",
        8);
    const kernel_abi::TracingData data;
    timeline::Catalog catalog;
    Kernel kernel(data, {}, catalog);
    const Decoder decoder(format.value(), kernel);
    EXPECT_EQ(decoder.fields().at(0).name, "nr");
    EXPECT_EQ(decoder.fields().at(1).name, "nr_");
}

}  // namespace
}  // namespace braid::tracepoint
