#pragma once

// Decodes Arm CoreSight trace. Start with `Decoder`; each layer below it is usable alone.

#if __cplusplus < 202002L
#error "braid::coresight needs C++20: compile with -std=c++20"
#endif

#include <braid/version.h>
#include <braid/coresight/config.hpp>
#include <braid/coresight/decoder.hpp>
#include <braid/coresight/element.hpp>
#include <braid/coresight/frames.hpp>
#include <braid/coresight/instruction.hpp>
#include <braid/coresight/memory.hpp>
#include <braid/coresight/packet.hpp>
#include <braid/error.hpp>
