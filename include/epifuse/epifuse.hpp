/// @file
/// The whole API, but for what needs OpenCL's headers. Names, argument order and argument ids are those of
/// oneDNN 3.
#pragma once

#include <epifuse/arguments.hpp>
#include <epifuse/attention.hpp>
#include <epifuse/attributes.hpp>
#include <epifuse/binary.hpp>
#include <epifuse/cache.hpp>
#include <epifuse/convolution.hpp>
#include <epifuse/debug.hpp>
#include <epifuse/deconvolution.hpp>
#include <epifuse/eltwise.hpp>
#include <epifuse/engine.hpp>
#include <epifuse/epilogue.hpp>
#include <epifuse/error.hpp>
#include <epifuse/gemm.hpp>
#include <epifuse/inner_product.hpp>
#include <epifuse/layer_normalization.hpp>
#include <epifuse/matmul.hpp>
#include <epifuse/memory.hpp>
#include <epifuse/platform.hpp>
#include <epifuse/primitive.hpp>
#include <epifuse/program.hpp>
#include <epifuse/quantized_weights.hpp>
#include <epifuse/reorder.hpp>
#include <epifuse/softmax.hpp>
#include <epifuse/threadpool.hpp>
