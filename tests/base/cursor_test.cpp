#include "base/cursor.h"

#include <doctest/doctest.h>

#include <ostream>

#include "base/encoder.h"

namespace jitprof {

TEST_CASE("a cursor reads what an encoder wrote, in either byte order") {
  for (const std::endian order : {std::endian::little, std::endian::big}) {
    Encoder out(order);
    out.u16(0x0102);
    out.write<int32_t>(-5);
    out.c_string("name");
    out.pad(8);
    out.u64(0);
    out.patch<uint64_t>(16, 7);
    CHECK(out.view()[0] == (order == std::endian::big ? 1 : 2));

    Cursor in(out.view(), order);
    CHECK(in.u16() == 0x0102);
    CHECK(in.read<int32_t>() == -5);
    CHECK(in.padded_string(10) == "name");
    CHECK(in.u64() == 7);
    CHECK(in.ok());
  }
}

TEST_CASE("a read past the end fails for good") {
  Cursor in(bytes_of("abcdef"));
  SUBCASE("a number") { CHECK(in.u64() == 0); }
  SUBCASE("text with no NUL") { CHECK(in.c_string().empty()); }
  SUBCASE("a count that overflows") { CHECK(in.array(uint64_t{1} << 61, 8).empty()); }
  SUBCASE("a part") { CHECK_FALSE(in.sub(7).ok()); }
  in.seek(0);
  CHECK(in.u8() == 0);
  CHECK_FALSE(in.ok());
}

}  // namespace jitprof
