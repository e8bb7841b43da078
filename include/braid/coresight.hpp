#pragma once

// Decodes Arm CoreSight trace. Start with `Decoder`; each layer below it is usable alone.

#include <braid/coresight/config.hpp>
#include <braid/coresight/decoder.hpp>
#include <braid/coresight/element.hpp>
#include <braid/coresight/frames.hpp>
#include <braid/coresight/instruction.hpp>
#include <braid/coresight/memory.hpp>
#include <braid/coresight/packet.hpp>
#include <braid/error.hpp>
