// What the parsers of the two hosts share. Only for this folder.
#pragma once

#include <algorithm>
#include <string>

#include "jit/assembly.hpp"

namespace sunfleck::jit::syntax {

using Text = std::string_view;

/// One statement, with no comment and no blanks round it.
Instruction parse_x86(Text text);
Instruction parse_arm(Text text);

Text trimmed(Text text);
/// The assembler takes mnemonics and registers in either case.
std::string lower_case(Text text);
/// The contents of a string in quotes, in which compilers spell other than ASCII in octal.
std::string unquoted(Text text);
/// Removes the first word, and the blanks after it, from `text`.
Text take_word(Text& text);
/// Splits at the commas outside brackets, and trims each part.
std::vector<Text> split_at_commas(Text text);
/// Whether `word` is one of the words of `list`, which single spaces separate.
bool is_listed(Text word, Text list);

/// Decimal, octal or hexadecimal, with or without a minus sign.
std::optional<int64_t> parse_number(Text text);
/// The number after `prefix`, if `text` is just that and it is below `count`: 12 for "xmm12".
std::optional<uint8_t> number_after(Text prefix, Text text, unsigned count);
Value parse_value(Text text);

}  // namespace sunfleck::jit::syntax
