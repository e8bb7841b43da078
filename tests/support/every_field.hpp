#pragma once

#include <string>
#include <vector>

namespace braid::test {

/// What tests/tracer/programs/every_field.h records, on every processor.
inline std::vector<std::string> every_field_events() {
    std::string widest = "test:widest {";
    for (int index = 1; index < 32; ++index) {
        widest += "\"f" + std::to_string(index) + "\":" + std::to_string(index) + ",";
    }
    return {
        R"(span:outer:begin {"depth":1,"why":"because"})",
        R"(test:empty {})",
        R"(test:unsigned_numbers {"a":255,"b":65535,"c":4294967295,"d":18446744073709551615})",
        R"(test:signed_numbers {"a":-128,"b":-32768,"c":-2147483648,"d":-9223372036854775808})",
        R"(test:others {"single":1.5,"double":2.25,"yes":true,"no":false,"struct":"thé \"q\""})",
        R"(test:words {"address":4660,"below":-70000,"above":70000})",
        R"(test:groups {"raw":[0,255],"fixed":[1,2,3,65535],"open":[0.5,-1.25],"colour":"blue"})",
        R"(span:from_inline_function:begin {})",
        R"(test:stable {"id":7,"offset":-1})",
        R"(span:from_inline_function:end {})",
        widest + R"("f32":"last"})",
        R"(counter:stock {"value":-3})",
        R"(counter:huge {"value":18446744073709551615})",
        R"(counter:load {"value":0.75})",
        R"(mark:retry %d of %s {"message":"retry 3 of db","arg1":3,"arg2":"db"})",
        std::string(R"(mark:%.*s %.2s %5.1f %llx %c 100%% {"message":"abc ab   2.5 abcdef0123 z 100%",)") +
            R"("arg1":3,"arg2":"abc","arg3":"ab","arg4":2.5,"arg5":737894400291,"arg6":122})",
        R"(mark:plain \"text\"\n {"message":"plain \"text\"\n"})",
        R"(span:request:begin {"id":42,"ports":[1,2],"colour":"green"})",
        R"(span:request:end {"id":42})",
        R"(span:outer:end {})",
    };
}

}  // namespace braid::test
